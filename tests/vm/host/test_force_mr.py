# SPDX-License-Identifier: GPL-2.0
"""ib_core.force_mr is fixed when the core loads, so its tests need a guest of their own."""

import subprocess

import pytest

from rxe_vm import CHECKOUT


@pytest.mark.parametrize("kernel", ["stable", "newest"])
def test_rw_c_registers_everything_under_force_mr(kernel):
    guest = ["tools/rxe-vm", "run", "--tests", f"--kernel={kernel}", "--append=ib_core.force_mr=1"]
    tests = ["python3", "-m", "pytest", "-p", "no:cacheprovider", "tests/vm/guest/force_mr.py"]
    result = subprocess.run([*guest, "--", *tests], cwd=CHECKOUT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr

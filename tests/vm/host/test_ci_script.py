# SPDX-License-Identifier: GPL-2.0
"""rxe-vm-ci carries the cache from one runner to the next. A stand-in plays rxe-vm."""

import shutil

import pytest
from calling import VIOLATION, call

from rxe_vm import CHECKOUT

STAND_IN = """#!/bin/sh -e
[ "$1" = run ] || exit 0
cd "$RXE_VM_CACHE"
ls
mkdir -p logs tree-1.partial "$2"
[ -e "$2/root.img" ] || truncate --size=1G "$2/root.img"
exit "$3"
"""


@pytest.fixture
def job(tmp_path):
    shutil.copy(CHECKOUT / "tools/rxe-vm-ci", tmp_path)
    for name, text in (("rxe-vm", STAND_IN), ("install-deps", "#!/bin/sh\n")):
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    def run(runner, entry, status=0):
        env = ["env", f"RXE_VM_CACHE={tmp_path / runner}"]
        return call(*env, "./rxe-vm-ci", "my cache.tar", entry, str(status), cwd=tmp_path)

    return run


def test_cache_of_a_failed_job_reaches_the_next_runner(job, tmp_path):
    archive = tmp_path / "my cache.tar"
    assert job("first", "boot-1", VIOLATION).returncode == VIOLATION
    packed = archive.stat()
    assert packed.st_size < 1 << 20

    assert job("second", "boot-1").stdout == "boot-1\n"
    assert (tmp_path / "second/boot-1/root.img").stat().st_size == 1 << 30
    assert archive.stat().st_ino == packed.st_ino

    job("third", "setup-2")
    assert job("fourth", "boot-1").stdout == "boot-1\nsetup-2\n"


def test_job_that_booted_nothing_offers_no_cache(job, tmp_path):
    assert job("first", "base-1").returncode == 0
    assert not (tmp_path / "my cache.tar").exists()


def test_damaged_archive_is_replaced(job, tmp_path):
    (tmp_path / "my cache.tar").write_text("not an archive\n" * 100)
    result = job("first", "boot-1")
    assert result.returncode == 0
    assert "damaged" in result.stderr
    assert job("second", "boot-1").stdout == "boot-1\n"

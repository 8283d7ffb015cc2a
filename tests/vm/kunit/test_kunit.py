# SPDX-License-Identifier: GPL-2.0
"""Each KUnit case as a pytest case. Loading the module runs them all."""

import re
from pathlib import Path

import pytest

from rxe_vm.guest.shell import run

RESULTS = Path("/sys/kernel/debug/kunit")
VERDICT = re.compile(
    r"(?P<indent> *)(?P<verdict>ok|not ok) \d+ (?P<name>.*?)( # SKIP(?P<skip>.*))?"
)
CASE_INDENT = 4


def cases():
    run("modprobe", "rxe_caps_kunit")
    found = []
    for results in sorted(RESULTS.glob("*/results")):
        log = []
        for line in results.read_text().splitlines():
            log.append(line)
            match = VERDICT.fullmatch(line)
            if match and len(match["indent"]) == CASE_INDENT:
                name = f"{results.parent.name}.{match['name']}"
                found.append(pytest.param(match, "\n".join(log), id=name))
                log = []
    return found


@pytest.mark.parametrize(("result", "log"), cases())
def test_case(result, log):
    if result["skip"] is not None:
        pytest.skip(result["skip"].strip())
    assert result["verdict"] == "ok", log


def test_every_suite_ran_to_its_end():
    """A suite whose set-up fails has no failed case to show for it."""
    reports = {path.parent.name: path.read_text() for path in RESULTS.glob("*/results")}
    assert reports
    for suite, report in reports.items():
        assert re.search(rf"^ok \d+ {re.escape(suite)}\b", report, re.MULTILINE), report

# SPDX-License-Identifier: GPL-2.0
"""Name each test in the kernel's log, so that a warning can be traced to its test."""

from . import kmsg


def pytest_runtest_logstart(nodeid: str) -> None:
    kmsg.write(f"pytest: {nodeid[:500]}")

# SPDX-License-Identifier: GPL-2.0
"""Look for leaked kernel memory."""

import time
from pathlib import Path

CONTROL = Path("/sys/kernel/debug/kmemleak")
# kmemleak reports no object that is younger than this.
MINIMUM_AGE_SECONDS = 5


def scan() -> str:
    """Return the report. The kernel also announces new leaks on the console."""
    time.sleep(MINIMUM_AGE_SECONDS)
    # An object is suspect only once a scan finds it as the one before left it.
    for _ in range(2):
        CONTROL.write_text("scan")
    return CONTROL.read_text()

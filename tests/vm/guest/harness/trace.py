# SPDX-License-Identifier: GPL-2.0
"""Record a tracepoint."""

from contextlib import contextmanager
from pathlib import Path

TRACING = Path("/sys/kernel/tracing")


@contextmanager
def events(name):
    """Yield a list that, once the block has ended, holds the lines of an event: GROUP/EVENT."""
    lines, switch = [], TRACING / "events" / name / "enable"
    (TRACING / "trace").write_text("")
    switch.write_text("1")
    try:
        yield lines
    finally:
        switch.write_text("0")
    lines += [line for line in (TRACING / "trace").read_text().splitlines() if line[0] != "#"]

# SPDX-License-Identifier: GPL-2.0
"""Record a tracepoint."""

from contextlib import contextmanager
from pathlib import Path

TRACING = Path("/sys/kernel/tracing")


def _lines():
    return [line for line in (TRACING / "trace").read_text().splitlines() if line[0] != "#"]


@contextmanager
def events(name):
    """Record GROUP/EVENT during the block. Yield a function that returns the lines so far."""
    switch = TRACING / "events" / name / "enable"
    (TRACING / "trace").write_text("")
    switch.write_text("1")
    try:
        yield _lines
    finally:
        switch.write_text("0")

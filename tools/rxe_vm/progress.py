# SPDX-License-Identifier: GPL-2.0
"""Messages for the user, and long host commands that show they are alive."""

import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from .errors import Failure

Argv = Sequence[str | Path]

HEARTBEAT_SECONDS = 20
STOP_SECONDS = 3
TAIL_LINES = 40


def say(message: str) -> None:
    print(f"rxe-vm: {message}", file=sys.stderr, flush=True)


def tail(log: Path, count: int = TAIL_LINES) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-count:])


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        # unshare ignores SIGTERM.
        process.kill()


def step(title: str, argv: Argv) -> None:
    """Run a command, and show its output only as a heartbeat or if it fails."""
    say(title)
    start = time.monotonic()
    with (
        tempfile.NamedTemporaryFile(prefix="rxe-vm-step-") as log,
        subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            while process.returncode is None:
                try:
                    process.wait(HEARTBEAT_SECONDS)
                except subprocess.TimeoutExpired:
                    last = tail(Path(log.name), 1).strip()[:80]
                    say(f"  {time.monotonic() - start:4.0f} s  {last}")
        finally:
            _stop(process)
        if process.returncode:
            raise Failure(f"{title} failed:\n{tail(Path(log.name))}")


def output(argv: Argv) -> str:
    """Run a short command and return what it prints."""
    result = subprocess.run(
        argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if result.returncode:
        raise Failure(f"{shlex.join(map(str, argv))} failed:\n{result.stderr.strip()}")
    return result.stdout

# SPDX-License-Identifier: GPL-2.0
"""Helper programs that a ULP needs beside it."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .shell import GuestError, wait_for


@contextmanager
def running(*argv: str, ready: Callable[[int], bool] = lambda pid: True) -> Iterator[None]:
    """Start a program that stays in the foreground, wait until it is ready, and end it after."""
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log) as process,
    ):
        try:
            wait_for(argv[0], lambda: process.poll() is not None or ready(process.pid))
            if process.returncode is not None:
                log.seek(0)
                said = log.read().strip()
                raise GuestError(f"{argv[0]} exited with {process.returncode}: {said}")
            yield
        finally:
            process.kill()

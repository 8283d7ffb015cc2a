# SPDX-License-Identifier: GPL-2.0
"""The folder that keeps what a run leaves."""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from . import cache, junit, summary
from .errors import Failure
from .outcome import Outcome

KEEP_DAYS = 7
# What a profile's folder may hold from an earlier run. Anything else there is the user's.
OURS = ("console.log", "peer-console.log", "std???.log", "report-*.txt", "report-*.json")
PCAP = "traffic.pcap"


def _new_in_cache() -> Path:
    logs = cache.home() / "logs"
    logs.mkdir(parents=True, exist_ok=True)
    for old in logs.iterdir():
        # Another run may be pruning too.
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - KEEP_DAYS * 86400:
                shutil.rmtree(old)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=logs))


@contextmanager
def claimed(chosen: Path | None) -> Iterator[Path]:
    """Yield the chosen folder, or a new one in the cache, for this run alone."""
    folder = chosen or _new_in_cache()
    if folder.exists() and not folder.is_dir():
        raise Failure(f"--results takes a folder, and {folder} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Failure(f"another run is writing its results to {folder}") from None
        yield folder
    finally:
        os.close(descriptor)


def for_profile(results: Path, name: str) -> Path:
    folder = results / name
    folder.mkdir(exist_ok=True)
    for pattern in (*OURS, PCAP):
        for stale in folder.glob(pattern):
            stale.unlink()
    return folder


def write(results: Path, outcomes: Sequence[Outcome], group: str) -> None:
    (results / "junit.xml").write_text(junit.render(outcomes, group, results), encoding="utf-8")
    table = summary.table(outcomes)
    (results / "summary.txt").write_text(table, encoding="utf-8", errors="replace")

# SPDX-License-Identifier: GPL-2.0
"""Folders that are built once, named by their inputs, and shared between runs."""

import fcntl
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .progress import output, say
from .sandbox import as_root

DIGEST_LENGTH = 12


def home() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rxe-vm"
    return Path(os.environ.get("RXE_VM_CACHE") or default).resolve()


def locate(kind: str, inputs: object) -> Path:
    digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
    return home() / f"{kind}-{digest[:DIGEST_LENGTH]}"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs away from path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_name(f".{path.name}.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another run to finish {path.name}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def remove(path: Path) -> None:
    """Delete a folder of the cache, which may hold files that root owns."""
    if path.exists():
        output(as_root(["rm", "-rf", "--one-file-system", "--", path]))


def entry(kind: str, inputs: object, build: Callable[[Path], None]) -> Path:
    """Return the folder for these inputs, calling build to fill it if it is new.

    The folder appears by a rename, so one that exists is complete.
    """
    path = locate(kind, inputs)
    if path.exists():
        return path
    with locked(path):
        if not path.exists():
            partial = path.with_name(f"{path.name}.partial")
            remove(partial)
            partial.mkdir()
            build(partial)
            partial.rename(path)
    return path


def clear() -> None:
    """Delete every entry and saved log, and nothing else that the cache's folder may hold."""
    for path in home().glob(f"*-{'[0-9a-f]' * DIGEST_LENGTH}*"):
        if path.is_dir():
            with locked(path.with_suffix("")):
                remove(path)
    remove(home() / "logs")

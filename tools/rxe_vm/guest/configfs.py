# SPDX-License-Identifier: GPL-2.0
"""Items in configfs that last until an ExitStack is closed."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

ROOT = Path("/sys/kernel/config")


def create(stack: ExitStack, folder: Path, attributes: Mapping[str, object] | None = None) -> Path:
    """Make a folder, and write its attributes in the order given."""
    folder.mkdir()
    stack.callback(folder.rmdir)
    for name, value in (attributes or {}).items():
        (folder / name).write_text(str(value))
    return folder


def link(stack: ExitStack, folder: Path, item: Path) -> None:
    (folder / item.name).symlink_to(item)
    stack.callback((folder / item.name).unlink)

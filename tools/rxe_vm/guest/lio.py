# SPDX-License-Identifier: GPL-2.0
"""Backing stores and LUNs of the kernel's SCSI target, which serves iSER and SRP."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from . import configfs
from .shell import run

CONFIG = configfs.ROOT / "target"


@contextmanager
def store(kind: str, attributes: Mapping[str, object]) -> Iterator[Path]:
    """Yield the configfs folder of a store of a kind such as iblock or rd_mcp."""
    run("modprobe", "target_core_iblock")
    with ExitStack() as stack:
        adapter = configfs.create(stack, CONFIG / f"core/{kind}_0")
        yield configfs.create(stack, adapter / "disk", attributes)


def block_store(device: Path) -> AbstractContextManager[Path]:
    """Yield a store on a block device. It has protection information if the device does."""
    return store("iblock", {"control": f"udev_path={device}", "enable": 1})


def add_lun(stack: ExitStack, portal_group: Path, backing_store: Path) -> Path:
    lun = configfs.create(stack, portal_group / "lun/lun_0")
    configfs.link(stack, lun, backing_store)
    return lun

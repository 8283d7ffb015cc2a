# SPDX-License-Identifier: GPL-2.0
"""NVMe over RDMA with the stock target and host.

    with nvme.across_pair() as disk:
        nvme.write_and_verify(disk, size=128 * 1024, count=20)

Set caps first: a listener does not survive a commit.
"""

import mmap
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from . import network
from .shell import GuestError, run, wait_for

CONFIG = Path("/sys/kernel/config/nvmet")
PORT = 4420
RAM_DISK_MIB = 128


def nqn(port: int = PORT) -> str:
    return f"nqn.2014-08.org.example:rxe-{port}"


def ram_disk() -> Path:
    run("modprobe", "brd", "rd_nr=1", f"rd_size={RAM_DISK_MIB * 1024}")
    return Path("/dev/ram0")


def _create(stack: ExitStack, folder: Path, attributes: Mapping[str, object]) -> None:
    folder.mkdir()
    stack.callback(folder.rmdir)
    for name, value in attributes.items():
        (folder / name).write_text(str(value))


@contextmanager
def target(
    address: str,
    *,
    port: int = PORT,
    backing: Path | None = None,
    port_attributes: Mapping[str, object] | None = None,
    subsystem_attributes: Mapping[str, object] | None = None,
) -> Iterator[None]:
    """Export a block device, by default a RAM disk, on an IPv4 or IPv6 address.

    The attributes are configfs files, such as param_inline_data_size.
    """
    run("modprobe", "nvmet_rdma")
    subsystem = CONFIG / "subsystems" / nqn(port)
    listener = CONFIG / "ports" / str(port)
    where = {
        "addr_trtype": "rdma",
        "addr_adrfam": "ipv6" if ":" in address else "ipv4",
        "addr_traddr": address,
        "addr_trsvcid": port,
    }
    with ExitStack() as stack:
        _create(stack, subsystem, {"attr_allow_any_host": 1, **(subsystem_attributes or {})})
        namespace = {"device_path": backing or ram_disk(), "enable": 1}
        _create(stack, subsystem / "namespaces/1", namespace)
        _create(stack, listener, {**where, **(port_attributes or {})})
        link = listener / "subsystems" / subsystem.name
        link.symlink_to(subsystem)
        stack.callback(link.unlink)
        yield


def _find_disk(name: str) -> Path | None:
    for block in Path("/sys/block").glob("nvme*"):
        node = Path("/dev", block.name)
        if node.exists() and (block / "device/subsysnqn").read_text().strip() == name:
            # The node appears a moment before it can be opened.
            try:
                node.open("rb").close()
            except OSError:
                return None
            return node
    return None


@contextmanager
def connection(address: str, source: str, *options: str, port: int = PORT) -> Iterator[Path]:
    """Connect from the device that has the source address, and yield the disk.

    The options go to nvme connect.
    """
    run("modprobe", "nvme_rdma")
    name = nqn(port)
    where = [f"--traddr={address}", f"--trsvcid={port}", f"--host-traddr={source}"]
    run("nvme", "connect", "--transport=rdma", f"--nqn={name}", *where, *options)
    try:
        yield wait_for(f"the disk of {name}", lambda: _find_disk(name))
    finally:
        run("nvme", "disconnect", f"--nqn={name}")


@contextmanager
def across_pair(*options: str, ipv6: bool = False) -> Iterator[Path]:
    """Yield a disk whose target is on rxe0 and whose host is on rxe1."""
    address, source = (end.addr6 if ipv6 else end.addr for end in (network.NEAR, network.FAR))
    with target(address), connection(address, source, *options) as disk:
        yield disk


def write_and_verify(disk: Path, *, size: int, count: int) -> None:
    """Write count random blocks, one command each, then read them back and compare."""
    blocks = [os.urandom(size) for _ in range(count)]
    descriptor = os.open(disk, os.O_RDWR | os.O_DIRECT)
    try:
        with mmap.mmap(-1, size) as buffer:
            for index, block in enumerate(blocks):
                buffer[:] = block
                os.pwritev(descriptor, [buffer], index * size)
            for index, block in enumerate(blocks):
                buffer[:] = bytes(size)
                os.preadv(descriptor, [buffer], index * size)
                if buffer[:] != block:
                    raise GuestError(f"block {index} of {size} bytes came back changed from {disk}")
    finally:
        os.close(descriptor)

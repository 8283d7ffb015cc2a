# SPDX-License-Identifier: GPL-2.0
"""RDMA devices: adding them, and reading their GIDs and counters."""

import time
from contextlib import suppress
from ipaddress import IPv6Address
from pathlib import Path

from .shell import run, wait_for

CLOCK_MONOTONIC_COARSE = 6


def _port(device: str) -> Path:
    return Path("/sys/class/infiniband", device, "ports/1")


def add(device: str, netdev: str) -> None:
    run("rdma", "link", "add", device, "type", "rxe", "netdev", netdev)


def gid_index(device: str, address: str) -> int:
    """Return the index of an IP address's GID, which the core adds a moment after the device."""
    if "RNIC" in (_port(device).parent.parent / "node_type").read_text():
        # An iWARP port has one GID, whatever its addresses.
        return 0
    gid = IPv6Address(address if ":" in address else f"::ffff:{address}")

    def find() -> int | None:
        for entry in sorted((_port(device) / "gids").iterdir(), key=lambda entry: int(entry.name)):
            with suppress(OSError):
                if IPv6Address(entry.read_text().strip()) == gid:
                    return int(entry.name)
        return None

    return wait_for(f"{device} to have a GID for {address}", find)


def counters(device: str, *names: str) -> dict[str, int]:
    """Return the named counters, or all, as they are now."""
    folder = _port(device) / "hw_counters"
    # The core answers from its last reading for this many milliseconds and one more tick.
    (folder / "lifespan").write_text("0")
    tick = time.clock_gettime(CLOCK_MONOTONIC_COARSE)
    while time.clock_gettime(CLOCK_MONOTONIC_COARSE) == tick:
        time.sleep(0.001)
    wanted = names or [file.name for file in folder.iterdir() if file.name != "lifespan"]
    return {name: int((folder / name).read_text()) for name in wanted}

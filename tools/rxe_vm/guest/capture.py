# SPDX-License-Identifier: GPL-2.0
"""A packet capture of the wire between the two devices."""

import re
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from . import network, peer
from .job import KEPT
from .shell import GuestError, run

FILE = KEPT / "traffic.pcap"
MAX_PACKETS = 100_000
BUFFER_KIB = 64 * 1024
QUIET_SECONDS = 0.5
DRAIN_ROUNDS = 60


def split_trains(netdev: str) -> None:
    """Make a netdev carry single packets. Wireshark would take a train for one long packet."""
    run("ethtool", "--offload", netdev, "tx-udp-segmentation", "off", "gro", "off")


def _drain() -> None:
    """Wait for tcpdump to catch up: it drops what it has not read when it is stopped."""
    for _ in range(DRAIN_ROUNDS):
        size = FILE.stat().st_size
        time.sleep(QUIET_SECONDS)
        if FILE.stat().st_size == size:
            return


@contextmanager
def recording(netdev: str, notes: list[str]) -> Iterator[None]:
    """Capture during the block, and add to notes if packets are missing."""
    argv = ["tcpdump", f"--interface={netdev}", "-w", str(FILE), "-c", str(MAX_PACKETS)]
    argv += ["--immediate-mode", "--packet-buffered", "--relinquish-privileges=root"]
    argv += [f"--buffer-size={BUFFER_KIB}", f"--snapshot-length={network.MTU + 100}"]
    argv += [f"not tcp port {peer.PORT}"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as tcpdump:
        assert tcpdump.stderr
        if "listening on" not in (greeting := tcpdump.stderr.readline()):
            tcpdump.kill()
            raise GuestError(f"tcpdump did not start: {greeting.strip()}")
        try:
            yield
        finally:
            _drain()
            tcpdump.send_signal(signal.SIGINT)
            totals = tcpdump.stderr.read()
            if f"{MAX_PACKETS} packets captured" in totals:
                notes.append(f"{FILE.name} holds only the first {MAX_PACKETS} packets")
            elif dropped := re.search(r"^([1-9]\d*) packets? dropped by kernel", totals, re.M):
                notes.append(f"{FILE.name} lacks {dropped[1]} packets that came too fast")

# SPDX-License-Identifier: GPL-2.0
"""Measure rxe-caps against stock rxe, taking turns in one boot.

Runs in a guest; `make bench` starts one.
"""

import argparse
import os
import re
import statistics
import subprocess
from pathlib import Path
from typing import NamedTuple

from rxe_vm.guest import devices, network
from rxe_vm.guest.shell import GuestError, run, wait_for

SECONDS = 2
PORT = 18515
ENDS = (network.NEAR, network.FAR)
DRIVERS = ("rxe-caps", "stock")
RESULT = re.compile(r"^ *\d+ +(?P<iterations>\d+) ", re.MULTILINE)


class Work(NamedTuple):
    title: str
    program: str
    size: int
    mtu: int

    def rate(self, iterations: int) -> float:
        return iterations / SECONDS * (1 if self.unit == "/s" else self.size / 2**20)

    @property
    def unit(self) -> str:
        return "/s" if self.size < self.mtu else " MiB/s"


WORKS = {
    "write": Work("WRITE, 64 KiB, path MTU 4096", "ib_write_bw", 65536, 4096),
    "read": Work("READ, 64 KiB, path MTU 4096", "ib_read_bw", 65536, 4096),
    "write-1024": Work("WRITE, 64 KiB, path MTU 1024", "ib_write_bw", 65536, 1024),
    "send": Work("SEND, 64 B", "ib_send_bw", 64, 4096),
}


def load(driver: str) -> None:
    """Replace the loaded driver, which also gives the other the modules that it needs."""
    for end in ENDS:
        if Path("/sys/class/infiniband", end.device).exists():
            run("rdma", "link", "del", end.device)
    run("rmmod", "rdma_rxe")
    if driver == "stock":
        run("insmod", os.environ["RXE_STOCK_MODULE"])
    else:
        run("modprobe", "rdma_rxe")
    for end in ENDS:
        devices.add(end.device, end.netdev)


def measure(work: Work) -> float:
    """Count iterations over a fixed time: perftest's own rates need a steady clock."""

    def command(end: network.End) -> list[str]:
        options = {
            "ib-dev": end.device,
            "gid-index": devices.gid_index(end.device, end.addr),
            "size": work.size,
            "mtu": work.mtu,
            "duration": SECONDS,
            "margin": 0,
            "port": PORT,
        }
        return [work.program, "--CPU-freq", *(f"--{key}={value}" for key, value in options.items())]

    with subprocess.Popen(command(network.NEAR), stdout=subprocess.DEVNULL) as server:
        try:
            wait_for("perftest to listen", lambda: bool(run("ss", "-Hltn", f"sport = :{PORT}")))
            report = run(*command(network.FAR), "127.0.0.1")
            server.wait(30)
        finally:
            server.kill()
    if not (result := RESULT.search(report)):
        raise GuestError(f"{work.program} printed no result:\n{report}")
    return work.rate(int(result["iterations"]))


def cell(work: Work, rates: list[float]) -> str:
    return f"{statistics.median(rates):,.0f}{work.unit} ({min(rates):,.0f} to {max(rates):,.0f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument("--work", action="append", choices=WORKS, help="default: all")
    args = parser.parse_args()
    works = [WORKS[name] for name in args.work or WORKS]

    rates: dict[tuple[Work, str], list[float]] = {(w, d): [] for w in works for d in DRIVERS}
    run("modprobe", "rdma_rxe")
    for number in range(args.rounds):
        print(f"round {number + 1} of {args.rounds}", flush=True)
        for driver in DRIVERS[:: -1 if number % 2 else 1]:
            load(driver)
            for work in works:
                rates[work, driver].append(measure(work))

    print(f"\nLinux {os.uname().release}, {os.cpu_count()} CPUs; medians, with the extremes\n")
    print("| Work | rxe-caps | Stock rxe | Ratio |\n|---|---|---|---|")
    for work in works:
        ours, stock = (rates[work, driver] for driver in DRIVERS)
        ratio = statistics.median(ours) / statistics.median(stock)
        print(f"| {work.title} | {cell(work, ours)} | {cell(work, stock)} | {ratio:.1f}x |")


if __name__ == "__main__":
    main()

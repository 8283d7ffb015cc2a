# SPDX-License-Identifier: GPL-2.0
"""Show the stock NVMe-oF target taking different paths as its device's caps change.

Runs in a guest; `make demo` starts one.
"""

import os
from pathlib import Path

from rxe_vm.guest import devices, network, nvme

WRITES = 20
COUNTERS = ("wr_read", "wr_read_sges", "wr_reg_mr")
TARGET = network.NEAR

# Caps, and the sizes in KiB to write under them.
CASES = {
    "": [128],
    "max_sgl_rd=3": [128, 12, 16],
    "max_sge_rd=1": [128],
    "max_sge_rd=30 max_send_sge=30": [128],
    "max_sgl_rd=3 max_fast_reg_page_list_len=16": [128],
}


def print_row(size: str, caps: str, reads: str, sges: str, mrs: str, data: str) -> None:
    print(f"{size:>7}  {caps:<42}  {reads:>5}  {sges:>9}  {mrs:>7}  {data}", flush=True)


def set_caps(caps: str) -> None:
    Path("/sys/kernel/rxe_caps/links", TARGET.device, "apply").write_text(f"profile=rxe {caps}")
    devices.gid_index(TARGET.device, TARGET.addr)


def measure(disk: Path, kib: int) -> list[int]:
    before = devices.counters(TARGET.device)
    nvme.write_and_verify(disk, size=kib * 1024, count=WRITES)
    after = devices.counters(TARGET.device)
    return [after[name] - before[name] for name in COUNTERS]


def main() -> None:
    print(f"\nWhat nvmet-rdma of Linux {os.uname().release} posts for {WRITES} writes:\n")
    print_row("Write", "Caps of the target's device", "READs", "READ SGEs", "REG_MRs", "Data")
    for caps, sizes in CASES.items():
        set_caps(caps)
        with nvme.across_pair("--nr-io-queues=1") as disk:
            for kib in sizes:
                reads, sges, mrs = map(str, measure(disk, kib))
                print_row(f"{kib} KiB", caps or "(stock rxe's)", reads, sges, mrs, "verified")


if __name__ == "__main__":
    main()

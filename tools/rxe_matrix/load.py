# SPDX-License-Identifier: GPL-2.0
"""The loads that some findings need, under `rxe-vm run --tests --ulp`."""

import os
import subprocess
import sys
import time
from pathlib import Path

from rxe_vm.guest import devices
from rxe_vm.guest.network import NEAR
from rxe_vm.guest.shell import run

from . import work

TRACING = Path("/sys/kernel/tracing")
PATH = os.environ.get("RXE_BLOCK_DEV") or f"{os.environ['RXE_MOUNT']}/file"
FIO = ["fio", "--name=load", f"--filename={PATH}", "--direct=1", "--ioengine=libaio"]


def flush() -> None:
    """Break the server's connection while its send queue is full of the READs of large writes."""
    work.hasten_reconnects()
    run("rxe-caps", "fault", "arm", NEAR.device, "stall", "opcode=read")
    writes = [*FIO, "--rw=write", "--bs=1m", "--size=120m", "--iodepth=120"]
    with subprocess.Popen(["taskset", "1", *writes], stdout=subprocess.DEVNULL):
        before, posted = -1, 0
        while not posted or posted != before:
            time.sleep(1)
            before, posted = posted, devices.counters(NEAR.device, "wr_read")["wr_read"] // 8
        print(f"{8 * posted} READs wait in the server's send queue")
        run("rxe-caps", "fault", "arm", NEAR.device, "qp_fatal")
        run("rxe-caps", "fault", "clear", NEAR.device)
    work.recover()


def large() -> None:
    """Reads and writes of 16 MiB at once."""
    shape = ["--bs=16m", "--size=64m", "--iodepth=4"]
    run(*FIO, "--rw=write", *shape)
    run(*FIO, "--rw=read", *shape, *FIO[1:], "--rw=write", *shape)


def nfs() -> None:
    """Sixteen jobs of 1 MiB writes, 32 deep. The server's tracepoints tell what it ran out of."""
    troubles = {"svcrdma_sq_full": "send queue", "svcrdma_dma_map_rw_err": "MRs"}
    for event in troubles:
        (TRACING / "events/rpcrdma" / event / "enable").write_text("1")
    # The server reads as fast as the client asks, unless its requests take a while.
    run(
        "rxe-caps",
        "fault",
        "arm",
        NEAR.device,
        "stall",
        "opcode=read",
        "us=2000000",
        "times=3",
        "every=50",
    )
    shape = [
        "--rw=write",
        "--bs=1m",
        "--size=32m",
        "--iodepth=32",
        "--numjobs=16",
        "--iomem_align=512",
    ]
    status = subprocess.call(["timeout", "60", *FIO, *shape], stdout=subprocess.DEVNULL)
    trace = (TRACING / "trace").read_text()
    for event, what in troubles.items():
        if count := trace.count(f"{event}:"):
            sys.exit(f"the server ran out of {what} {count} times")
    sys.exit(status)


if __name__ == "__main__":
    {"flush": flush, "large": large, "nfs": nfs}[sys.argv[1]]()

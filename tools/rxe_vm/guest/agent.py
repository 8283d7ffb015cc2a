# SPDX-License-Identifier: GPL-2.0
"""The guest's first program: sets the system up, runs the job, and reports to the host."""

import json
import os
import resource
import select
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import devices, kmemleak, kmsg, network
from .shell import GuestError, run, wait_for

RUN = Path("/run/rxe-vm")
MODULES = Path("/lib/modules", os.uname().release)
STOCK_MODULE = MODULES / "kernel/drivers/infiniband/sw/rxe/rdma_rxe.ko"

Job = dict[str, Any]


def _mount(kind: str, source: str, target: str, options: str = "defaults") -> None:
    os.makedirs(target, exist_ok=True)
    run("busybox", "mount", "-t", kind, "-o", options, source, target)


def _set_up_system(job: Job) -> None:
    Path("/proc/sys/kernel/printk").write_text("7")
    Path("/proc/sys/kernel/hostname").write_text("rxe-vm")
    Path("/etc/hosts").write_text("127.0.0.1 localhost rxe-vm\n::1 localhost\n")
    Path("/etc/resolv.conf").write_text("")
    os.symlink("/proc/self/fd", "/dev/fd")
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        os.symlink(f"/proc/self/fd/{number}", f"/dev/{name}")
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    resource.setrlimit(resource.RLIMIT_NOFILE, (65536, 65536))

    if (RUN / "modules").exists():
        run("cp", "-r", f"{RUN}/modules/.", str(MODULES))
    if job["module_options"]:
        os.makedirs("/etc/modprobe.d", exist_ok=True)
        options = " ".join(job["module_options"])
        Path("/etc/modprobe.d/rxe-vm.conf").write_text(f"options rdma_rxe {options}\n")
    nics = ["virtio_net", *(["e1000"] if job["e1000"] else [])]
    run("modprobe", "--all", *nics, "veth", "configfs", "ib_uverbs", "rdma_ucm")

    _mount("devpts", "devpts", "/dev/pts")
    _mount("tmpfs", "tmpfs", "/dev/shm")
    _mount("configfs", "configfs", "/sys/kernel/config")
    _mount("debugfs", "debugfs", "/sys/kernel/debug")
    _mount("tracefs", "tracefs", "/sys/kernel/tracing")
    for tag, folder in job["shares"].items():
        _mount("9p", tag, folder, "trans=virtio,msize=512000,cache=mmap")


def _set_up_devices(job: Job) -> dict[str, str]:
    """Return the variables that describe them."""
    # QEMU holds eth0's packets while an e1000 on its hub is down.
    nics = ["lo", "eth0", *(["eth1"] if job["e1000"] else [])]
    run("ip", "-batch", "-", stdin="\n".join(f"link set {nic} up" for nic in nics))
    network.add_rules()
    network.create_pair()
    if job["links"]:
        run("modprobe", "rdma_rxe")

    env = {"RXE_STOCK_MODULE": str(STOCK_MODULE)}
    for prefix, end in (("RXE", network.NEAR), ("RXE_PEER", network.FAR)):
        env |= {
            f"{prefix}_NETDEV": end.netdev,
            f"{prefix}_ADDR": end.addr,
            f"{prefix}_ADDR6": end.addr6,
        }
        if job["links"]:
            devices.add(end.device, end.netdev)
            env |= {
                f"{prefix}_DEV": end.device,
                f"{prefix}_GID_INDEX": str(devices.gid_index(end.device, end.addr)),
                f"{prefix}_GID_INDEX6": str(devices.gid_index(end.device, end.addr6)),
            }
    return env


def _open_port(name: str) -> int:
    def find() -> str | None:
        for label in Path("/sys/class/virtio-ports").glob("*/name"):
            if label.read_text().strip() == name:
                return label.parent.name
        return None

    return os.open(f"/dev/{wait_for(f'the {name} port', find)}", os.O_WRONLY)


def _relay(ports: dict[int, int]) -> None:
    """Copy what waits in each pipe to its port."""
    for source in select.select(ports, [], [], 0)[0]:
        # As much as a pipe can hold, so that one pass empties it.
        data = os.read(source, 1 << 20)
        while data:
            data = data[os.write(ports[source], data) :]


def _run_command(job: Job, env: dict[str, str]) -> Job:
    # Pipes rather than the ports themselves, which /dev/stdout could not open again.
    (out, out_end), (err, err_end) = os.pipe(), os.pipe()
    ports = {out: _open_port("stdout"), err: _open_port("stderr")}
    (RUN / "started").touch()
    process = subprocess.Popen(
        ["sh", "-c", 'exec "$@"', "rxe-vm", *job["command"]],
        cwd=job["cwd"],
        env={**os.environ, "HOME": "/root", "LANG": "C.UTF-8", **job["env"], **env},
        stdin=subprocess.DEVNULL,
        stdout=out_end,
        stderr=err_end,
        start_new_session=True,
    )
    exited = os.pidfd_open(process.pid)
    deadline = time.monotonic() + (job["timeout"] or float("inf"))
    while time.monotonic() < deadline:
        ready = select.select([exited, *ports], [], [], 1)[0]
        _relay(ports)
        if exited in ready:
            status = process.wait()
            return {"status": status if status >= 0 else 128 - status}

    # Show the blocked tasks and the busy processors on the console.
    for key in "wl":
        with suppress(OSError):
            Path("/proc/sysrq-trigger").write_text(key)
    return {"timed_out": True}


def main() -> None:
    job = json.loads((RUN / "job.json").read_text())
    try:
        with kmsg.capture() as logged:
            _set_up_system(job)
            env = _set_up_devices(job)
    except (GuestError, OSError) as error:
        result: Job = {"error": "\n".join([str(error), *logged[-5:]])}
    else:
        result = _run_command(job, env)
        if job["check_leaks"] and "status" in result:
            Path("/dev/console").write_text(kmemleak.scan())
    (RUN / "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main()

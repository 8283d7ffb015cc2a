# SPDX-License-Identifier: GPL-2.0
"""One run: gather a guest's parts, boot it, and keep its console if it fails."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import PACKAGE, accelerator, cache, driver, kernel, kernel_source, qemu, rootfs
from .console import Watcher
from .errors import Failure
from .monitor import Monitor
from .progress import say

# A share appears at its own path, where it must not hide the guest's system.
SYSTEM_FOLDERS = (
    "/dev",
    "/etc",
    "/proc",
    "/run/rxe-vm",
    "/sys",
    "/usr/bin",
    "/usr/lib",
    "/usr/sbin",
)


@dataclass(frozen=True)
class Request:
    command: Sequence[str]
    kernel: str
    append: Sequence[str]
    driver: str
    profile: str | None
    caps: Sequence[str]
    links: bool
    tests: bool
    packages: Sequence[str]
    shares: Sequence[Path]
    hardware: qemu.Hardware
    timeout: float | None
    allowed_warnings: Sequence[str]
    check_leaks: bool
    console_log: Path | None


def disk_for(*, tests: bool, packages: Sequence[str] = ()) -> Path:
    wanted = [*packages, *(rootfs.package_list("tests") if tests else [])]
    return rootfs.disk_image(rootfs.with_packages(wanted))


def _user_shares(request: Request) -> list[qemu.Share]:
    folders = sorted({Path.cwd(), *request.shares})
    for folder in folders:
        for system in SYSTEM_FOLDERS:
            if Path(system).is_relative_to(folder):
                raise Failure(f"cannot share {folder}: it would hide the guest's {system}")
    return [qemu.Share(folder, writable=True) for folder in folders]


def _write_job(
    folder: Path, request: Request, shares: dict[str, qemu.Share], env: dict[str, str]
) -> None:
    """Give the guest its agent, and tell the agent what to do."""
    package = folder / "python" / PACKAGE.name
    shutil.copytree(PACKAGE / "guest", package / "guest", ignore=shutil.ignore_patterns("*.pyc"))
    (package / "__init__.py").touch()

    options = [f"profile={request.profile}"] if request.profile else []
    options += [f"caps={','.join(request.caps)}"] if request.caps else []
    job = {
        "command": list(request.command),
        "cwd": str(Path.cwd()),
        "env": {"RXE_KERNEL": request.kernel, "RXE_DRIVER": request.driver, **env},
        "shares": {tag: str(share.folder) for tag, share in shares.items()},
        "module_options": options,
        "links": request.links,
        "e1000": request.hardware.e1000,
        "timeout": request.timeout,
        "check_leaks": request.check_leaks,
    }
    (folder / "job.json").write_text(json.dumps(job))


def _save_console(console: Path, destination: Path | None) -> Path:
    if destination is None:
        destination = cache.home() / "logs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.write_bytes(console.read_bytes().replace(b"\r\n", b"\n"))
    return destination


def _boot(folder: Path, argv: Sequence[str], request: Request) -> int:
    fds = [] if request.hardware.eth0_fd is None else [request.hardware.eth0_fd]
    monitor = Monitor(folder, Watcher(request.allowed_warnings), request.timeout)
    try:
        with qemu.running(argv, folder / "qemu", fds) as process:
            return monitor.follow(process)
    except Failure as failure:
        saved = _save_console(folder / "console", request.console_log)
        raise Failure(f"{failure}\nThe console is in {saved}", failure.status) from None
    finally:
        if request.console_log:
            _save_console(folder / "console", request.console_log)


def run(request: Request) -> int:
    """Return the command's exit status."""
    wanted_shares = _user_shares(request)
    linux = kernel.prepare(request.kernel)
    disk = disk_for(tests=request.tests, packages=request.packages)
    env = {}
    if request.tests:
        selftests = kernel_source.fetch() / "linux/tools/testing/selftests"
        wanted_shares.append(qemu.Share(selftests, writable=False))
        env["RXE_KSELFTESTS"] = str(selftests)
    shares = {f"share{index}": share for index, share in enumerate(wanted_shares)}

    with tempfile.TemporaryDirectory(prefix="rxe-vm-") as name:
        folder = Path(name)
        if request.driver != "stock":
            driver.install(linux, folder / "modules", tests=request.tests)
        _write_job(folder, request, shares, env)
        for stream in ("console", "stdout", "stderr"):
            (folder / stream).touch()

        accel = accelerator.choose(linux)
        argv = qemu.machine(linux, accel, request.hardware, folder / "console", request.append)
        argv += qemu.disk(disk) + qemu.disk(linux.boot / "modules.img")
        argv += qemu.ports([folder / "stdout", folder / "stderr"])
        argv += qemu.network(request.hardware)
        for tag, share in {"run": qemu.Share(folder, writable=True), **shares}.items():
            argv += qemu.share(tag, share)

        say(f"booting Linux {linux.release} under {accel.upper()}")
        return _boot(folder, argv, request)

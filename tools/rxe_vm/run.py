# SPDX-License-Identifier: GPL-2.0
"""The run under one profile: boot its guest or two, follow them, and keep what they leave."""

import json
import os
import shutil
import socket
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from . import qemu, terminal
from .console import Watcher
from .errors import Failure
from .guest.job import KEPT, Ends, Job
from .monitor import Monitor
from .outcome import Outcome
from .parts import Parts
from .profiles import Profile
from .request import Request

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Run:
    request: Request
    parts: Parts
    profile: Profile
    peer: Profile | None
    results: Path

    def _job(self, ends: Ends) -> Job:
        request = self.request
        env = self.parts.env | {"RXE_GUESTS": "2" if request.two_guests else "1"}
        if request.driver != "stock":
            env["RXE_PROFILE"] = self.profile.name
            env["RXE_PEER_PROFILE"] = (self.peer or self.profile).name
        if request.terminal:
            env["TERM"] = os.environ.get("TERM", "vt100")
        own = self.peer if self.peer and ends == "far" else self.profile
        return {
            "command": list(request.command),
            "terminal": request.terminal,
            "cwd": str(Path.cwd()),
            "env": env | dict(request.env),
            "user": request.user,
            "shares": {tag: str(share.folder) for tag, share in self.parts.shares.items()},
            "ends": ends,
            "links": request.links,
            "module_options": own.module_options(),
            "peer_settings": self.peer.settings() if self.peer and ends == "both" else None,
            "ulp": request.ulp,
            "faults": [] if ends == "far" else list(request.faults),
            "peer_faults": [] if ends == "near" else list(request.peer_faults),
            "e1000": request.hardware.e1000,
            "pcap": request.pcap,
            "timeout": None if ends == "far" else request.timeout,
            "check_leaks": request.check_leaks,
        }

    def _argv(self, folder: Path, hardware: qemu.Hardware) -> list[str]:
        linux, accelerator = self.parts.linux, self.parts.accelerator
        argv = qemu.machine(linux, accelerator, hardware, folder / "console", self.request.append)
        argv += qemu.disk(self.parts.disk) + qemu.disk(linux.boot / "modules.img")
        argv += qemu.ports([folder / "stdout", folder / "stderr"])
        argv += qemu.network(hardware)
        for tag, share in {"run": qemu.Share(folder, writable=True), **self.parts.shares}.items():
            argv += qemu.share(tag, share)
        return argv

    def _keep(self, folder: Path, ends: Ends) -> None:
        console = (folder / "console").read_bytes().replace(b"\r\n", b"\n")
        name = "peer-console.log" if ends == "far" else "console.log"
        (self.results / name).write_bytes(console)
        if self.request.console_log:
            with self.request.console_log.open("ab") as log:
                log.write(console)
        for file in (folder / KEPT.name).iterdir():
            shutil.move(file, self.results / file.name)
        if ends != "far":
            for stream in ("stdout", "stderr"):
                shutil.move(folder / stream, self.results / f"{stream}.log")

    @contextmanager
    def _guest(self, folder: Path, ends: Ends, cable: int | None) -> Iterator[Monitor]:
        job = self._job(ends)
        shutil.copytree(self.parts.files, folder)
        (folder / KEPT.name).mkdir()
        (folder / "job.json").write_text(json.dumps(job))
        for stream in ("console", "stdout", "stderr"):
            (folder / stream).touch()

        argv = self._argv(folder, replace(self.request.hardware, eth0_fd=cable))
        fds = [] if cable is None else [cable]
        with ExitStack() as stack:
            stack.callback(self._keep, folder, ends)
            if job["terminal"] and ends != "far":
                fds.append(stack.enter_context(terminal.lent()))
                argv += qemu.terminal(fds[-1])
            process = stack.enter_context(qemu.running(argv, folder / "qemu", fds))
            yield Monitor(folder, process, Watcher(self.request.allowed_warnings), job["timeout"])

    def _boot(self, folder: Path, stack: ExitStack) -> list[Monitor]:
        cables: dict[Ends, int | None] = {"both": self.request.hardware.eth0_fd}
        if self.request.two_guests:
            near, far = (stack.enter_context(end).fileno() for end in socket.socketpair())
            cables = {"near": near, "far": far}
        guests = (self._guest(folder / ends, ends, cable) for ends, cable in cables.items())
        return [stack.enter_context(guest) for guest in guests]

    def perform(self) -> Outcome:
        start = time.monotonic()
        outcome = Outcome(self.profile.name, self.request.allowed_caps)
        with tempfile.TemporaryDirectory(prefix="rxe-vm-") as folder, ExitStack() as stack:
            guests = self._boot(Path(folder), stack)
            _judge(outcome, guests, _follow(guests))
        outcome.seconds = time.monotonic() - start
        return outcome


def _follow(guests: Sequence[Monitor]) -> list[Monitor]:
    """Return the guests that are done, once all are or one has failed."""
    while True:
        done = [guest for guest in guests if guest.poll()]
        if len(done) == len(guests) or any("status" not in guest.result() for guest in done):
            return done
        if guests[0] in done:
            (guests[1].folder / "finished").touch()
        time.sleep(POLL_SECONDS)


def _judge(outcome: Outcome, guests: Sequence[Monitor], done: Sequence[Monitor]) -> None:
    outcome.command_status = guests[0].result().get("status")
    for guest in guests:
        result = guest.result()
        counts, lines = result.get("violations", {}), result.get("violation_lines", [])
        outcome.add_violations(counts, lines, guest.watcher.violations)
        outcome.notes += result.get("notes", [])
        if failure := guest.failure() if guest in done else guest.complaint():
            where = "" if guest is guests[0] else "in the second guest, "
            outcome.failures.append(Failure(f"{where}{failure}", failure.status))

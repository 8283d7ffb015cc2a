# SPDX-License-Identifier: GPL-2.0
"""Follow a running guest: pass its output on, and decide how it ended."""

import json
import subprocess
import sys
import time
from pathlib import Path

from .console import Finding, Watcher
from .errors import Failure, Status
from .guest.job import Result
from .progress import say, tail

BOOT_SECONDS = 600
# How long a guest in trouble gets to finish printing its stack traces.
GRACE_SECONDS = 5
# The agent times the command. This is for a guest too stuck to.
TIMEOUT_GRACE_SECONDS = 60
# For stopping a ULP, the reports and a leak check.
FINISH_SECONDS = 300

_WHAT = {
    Status.KERNEL_PANIC: "the kernel panicked",
    Status.KERNEL_HANG: "the kernel hung",
    Status.KERNEL_WARNING: "the kernel warned",
}


class Monitor:
    """Reads the files in a guest's folder, which QEMU and the guest's agent write."""

    def __init__(
        self, folder: Path, qemu: subprocess.Popen[bytes], watcher: Watcher, timeout: float | None
    ) -> None:
        self.folder = folder
        self.watcher = watcher
        self._qemu = qemu
        self._timeout = timeout
        self._offsets = dict.fromkeys(("console", "stdout", "stderr"), 0)
        self._findings: list[Finding] = []
        self._unfinished_line = b""
        self._stage = "booting"
        self._deadline = time.monotonic() + BOOT_SECONDS
        self._given_up = float("inf")
        self._exited = False

    def poll(self) -> bool:
        """Deal with what is new, and return whether the guest is done."""
        self._exited = self._qemu.poll() is not None
        for name, sink in (("stdout", sys.stdout), ("stderr", sys.stderr)):
            sink.buffer.write(self._read(name))
            sink.flush()
        self._advance("booting", "started", (self._timeout or float("inf")) + TIMEOUT_GRACE_SECONDS)
        self._advance("started", "finished", FINISH_SECONDS)
        self._watch(self._read("console"))
        return self._exited or time.monotonic() > min(self._deadline, self._given_up)

    def _read(self, name: str) -> bytes:
        with (self.folder / name).open("rb") as file:
            file.seek(self._offsets[name])
            data = file.read()
        self._offsets[name] += len(data)
        return data

    def _advance(self, old: str, new: str, seconds: float) -> None:
        if self._stage == old and (self.folder / new).exists():
            self._stage = new
            self._deadline = time.monotonic() + seconds

    def _watch(self, data: bytes) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        for line in lines:
            if finding := self.watcher.judge(line.decode(errors="replace")):
                say(f"console: {finding.line}")
                self._findings.append(finding)
                if finding.status is not Status.KERNEL_WARNING:
                    self._given_up = min(self._given_up, time.monotonic() + GRACE_SECONDS)

    def result(self) -> Result:
        file = self.folder / "result.json"
        result: Result = json.loads(file.read_text() if file.exists() else "{}")
        return result

    def complaint(self) -> Failure | None:
        """Return the gravest thing that the kernel said."""
        for status, what in _WHAT.items():
            for finding in self._findings:
                if finding.status is status:
                    return Failure(f"{what}: {finding.line}", status)
        return None

    def failure(self) -> Failure | None:
        """Return why a guest that is done has failed, whatever its command's status."""
        if complaint := self.complaint():
            return complaint
        result = self.result()
        if "status" in result:
            return None
        if "error" in result:
            return Failure(f"the guest's set-up failed: {result['error']}")
        if "timed_out" in result or (self._stage == "started" and not self._exited):
            return Failure(f"the command still ran after {self._timeout:g} s", Status.TIMEOUT)
        if not self._exited:
            if self._stage == "booting":
                return Failure(f"the guest did not boot in {BOOT_SECONDS} s", Status.KERNEL_HANG)
            return Failure(f"the guest did not stop in {FINISH_SECONDS} s", Status.KERNEL_HANG)
        if self._qemu.returncode:
            return Failure(f"QEMU failed ({self._qemu.returncode}): {tail(self.folder / 'qemu')}")
        last_words = tail(self.folder / "console", 15)
        return Failure(f"the guest stopped before the command finished:\n{last_words}")

# SPDX-License-Identifier: GPL-2.0
"""Follow a running guest: pass its output on, and decide how the run ended."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from .console import Finding, Watcher
from .errors import Failure, Status
from .progress import say, tail

POLL_SECONDS = 0.05
BOOT_SECONDS = 300
# How long a guest in trouble gets to finish printing its stack traces.
GRACE_SECONDS = 5
# The agent times the command. This is for a guest too stuck to, and covers a leak check.
TIMEOUT_GRACE_SECONDS = 60

_WHAT = {
    Status.KERNEL_PANIC: "the kernel panicked",
    Status.KERNEL_HANG: "the kernel hung",
    Status.KERNEL_WARNING: "the kernel warned",
}


class Monitor:
    """Reads the files in a run's folder, which QEMU and the guest's agent write."""

    def __init__(self, folder: Path, watcher: Watcher, timeout: float | None) -> None:
        self._folder = folder
        self._watcher = watcher
        self._timeout = timeout
        self._findings: list[Finding] = []
        self._unfinished_line = b""
        self._started = False
        self._deadline = time.monotonic() + BOOT_SECONDS

    def follow(self, qemu: subprocess.Popen[bytes]) -> int:
        """Return the command's status, or raise the Failure that overrides it."""
        with ExitStack() as stack:
            console, stdout, stderr = (
                stack.enter_context((self._folder / name).open("rb"))
                for name in ("console", "stdout", "stderr")
            )
            while True:
                exited = qemu.poll() is not None
                for source, sink in ((stdout, sys.stdout), (stderr, sys.stderr)):
                    sink.buffer.write(source.read())
                    sink.flush()
                self._note_start()
                self._watch(console.read())
                if exited or time.monotonic() > self._deadline:
                    return self._verdict(exited)
                time.sleep(POLL_SECONDS)

    def _note_start(self) -> None:
        if not self._started and (self._folder / "started").exists():
            self._started = True
            limit = self._timeout or float("inf")
            self._deadline = time.monotonic() + limit + TIMEOUT_GRACE_SECONDS

    def _watch(self, data: bytes) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + data).split(b"\n")
        for line in lines:
            if finding := self._watcher.judge(line.decode(errors="replace")):
                say(f"console: {finding.line}")
                self._findings.append(finding)
                if finding.status is not Status.KERNEL_WARNING:
                    self._deadline = min(self._deadline, time.monotonic() + GRACE_SECONDS)

    def _verdict(self, exited: bool) -> int:
        for status, what in _WHAT.items():
            for finding in self._findings:
                if finding.status is status:
                    raise Failure(f"{what}: {finding.line}", status)

        report = self._folder / "result.json"
        result = json.loads(report.read_text()) if report.exists() else {}
        if "status" in result:
            return int(result["status"])
        if "error" in result:
            raise Failure(f"the guest's set-up failed: {result['error']}")
        if "timed_out" in result or (self._started and not exited):
            raise Failure(f"the command still ran after {self._timeout:g} s", Status.TIMEOUT)
        if not exited:
            raise Failure(f"the guest did not boot in {BOOT_SECONDS} s", Status.KERNEL_HANG)
        last_words = tail(self._folder / "console", 15) or tail(self._folder / "qemu")
        raise Failure(f"the guest stopped before the command finished:\n{last_words}")

# SPDX-License-Identifier: GPL-2.0
"""How the run under one profile ended."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .console import violated_cap
from .errors import Failure, Status

# The gravest first. A violation explains a failed set-up or command, and so outranks both.
VERDICTS: dict[int, str] = {
    Status.KERNEL_PANIC: "kernel panic",
    Status.KERNEL_HANG: "kernel hang",
    Status.KERNEL_WARNING: "kernel warning",
    Status.TIMEOUT: "time-out",
    Status.VIOLATION: "violation",
    Status.SETUP: "set-up failed",
}


def gravest(statuses: Iterable[int]) -> int:
    failed = [status for status in statuses if status]
    return next((status for status in VERDICTS if status in failed), failed[0] if failed else 0)


@dataclass
class Outcome:
    profile: str
    allowed_caps: Sequence[str] = ()
    seconds: float = 0
    command_status: int | None = None
    failures: list[Failure] = field(default_factory=list)
    violations: Counter[str] = field(default_factory=Counter)
    lines: list[str] = field(default_factory=list)
    """Some of the violations, in the driver's words."""
    notes: list[str] = field(default_factory=list)

    def add_violations(self, counts: dict[str, int], kept: list[str], logged: list[str]) -> None:
        """Add one guest's, from its links' records and from its console.

        Neither has them all: a record goes with its link, and the console is rate-limited.
        """
        self.violations += Counter(counts) | Counter(filter(None, map(violated_cap, logged)))
        self.lines = list(dict.fromkeys([*self.lines, *logged, *kept]))

    def allows(self, cap: str) -> bool:
        return cap in self.allowed_caps or "all" in self.allowed_caps

    def _causes(self) -> dict[int, str]:
        causes: dict[int, str] = {}
        for failure in self.failures:
            causes.setdefault(failure.status, str(failure))
        if broken := [cap for cap in sorted(self.violations) if not self.allows(cap)]:
            causes[Status.VIOLATION] = f"a consumer broke {', '.join(broken)}"
        if own := self.command_status:
            # Our statuses must mean one thing each.
            causes[1 if own in list(Status) else own] = f"the command exited with {own}"
        return causes

    @property
    def status(self) -> int:
        return gravest(self._causes())

    @property
    def verdict(self) -> str:
        return VERDICTS.get(self.status, "failed" if self.status else "passed")

    def causes(self) -> list[str]:
        """Return why it failed, the gravest reason first."""
        causes = self._causes()
        return [causes[status] for status in sorted(causes, key=lambda s: s != self.status)]

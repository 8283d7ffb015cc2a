# SPDX-License-Identifier: GPL-2.0
"""Outcomes as text."""

from collections.abc import Sequence

from .outcome import Outcome

SHOWN_LINES = 8


def details(outcome: Outcome) -> list[str]:
    shown = [f"violation: {line}" for line in outcome.lines[:SHOWN_LINES]]
    if len(outcome.lines) > SHOWN_LINES:
        shown.append(f"and {len(outcome.lines) - SHOWN_LINES} other violations")
    return [*shown, *outcome.notes, *outcome.causes()]


def _row(outcome: Outcome) -> list[str]:
    violations = ", ".join(
        f"{cap} {count}" + (" (allowed)" if outcome.allows(cap) else "")
        for cap, count in sorted(outcome.violations.items())
    )
    command = "-" if outcome.command_status is None else f"exit {outcome.command_status}"
    seconds = f"{outcome.seconds:.0f} s"
    return [outcome.profile, outcome.verdict, command, seconds, violations or "-"]


def table(outcomes: Sequence[Outcome]) -> str:
    rows = [["PROFILE", "RESULT", "COMMAND", "TIME", "VIOLATIONS"], *map(_row, outcomes)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)

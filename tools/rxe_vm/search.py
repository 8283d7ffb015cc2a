# SPDX-License-Identifier: GPL-2.0
"""Bisect for the smallest value of a cap under which a command passes. Each try is a boot."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from . import matrix, parts, profiles, results, summary, tool
from .errors import Failure
from .outcome import Outcome
from .progress import say
from .request import Request
from .run import Run


class Range(NamedTuple):
    cap: str
    low: int | None = None
    high: int | None = None


def smallest(low: int, high: int, passes: Callable[[int], bool]) -> int | None:
    """Return None if not even high passes."""
    if not passes(high):
        return None
    while low < high:
        # Most answers are small, and most limits huge.
        middle = min((low + high) // 2, round(((low + 1) * high) ** 0.5))
        if passes(middle):
            high = middle
        else:
            low = middle + 1
    return high


def _bounds(request: Request, wanted: Range) -> tuple[int, int]:
    if request.driver == "stock":
        raise Failure("stock rxe has no caps to search")
    if len(profiles.choose(request)[0]) > 1:
        raise Failure("a search takes one profile")
    profiles.check_cap(wanted.cap, "search")
    (row,) = (row for row in tool.ask("caps") if row["name"] == wanted.cap)
    if not (limits := re.search(r"(\d+)\.\.\d+$", row["values"])):
        raise Failure(f"search: {wanted.cap} is not a plain number, so it has no smallest value")
    if wanted.low is not None and wanted.high is not None:
        for edge in (wanted.low, wanted.high):
            tool.ask("resolve", profiles.DEFAULT, f"{wanted.cap}={edge}")
        return wanted.low, wanted.high

    base = request.profiles[0] if request.profiles else profiles.DEFAULT
    own = tool.ask("resolve", base, *request.caps)["caps"][wanted.cap]
    if not isinstance(own, int):
        raise Failure(f"search: {wanted.cap} is {own} in {base}; give {wanted.cap}=LOW..HIGH")
    return int(limits[1]), own


def run(request: Request, wanted: Range) -> int:
    """Print CAP=VALUE. If the highest value fails too, return its status."""
    low, high = _bounds(request, wanted)
    outcomes: list[Outcome] = []
    with (
        results.claimed(request.results) as folder,
        tempfile.TemporaryDirectory(prefix="rxe-vm-") as files,
    ):
        gathered = parts.gather(request, parts.user_shares(request), Path(files, "files"))

        def passes(value: int) -> bool:
            setting = f"{wanted.cap}={value}"
            (profile,), peer = profiles.choose(replace(request, caps=[*request.caps, setting]))
            run = Run(request, gathered, profile, peer, results.for_profile(folder, setting))
            outcomes.append(replace(matrix.perform(run), profile=setting))
            say(f"{setting}: {outcomes[-1].verdict}")
            results.write(folder, outcomes, "rxe-vm.search")
            return not outcomes[-1].status

        found = smallest(low, high, passes)
    say(f"the results are in {folder}\n{summary.table(outcomes).rstrip()}")
    if found is None:
        say(f"the command does not pass even with {wanted.cap}={high}")
        return outcomes[0].status
    print(f"{wanted.cap}={found}")
    return 0

# SPDX-License-Identifier: GPL-2.0
"""A whole run: the command under each profile, and then the table.

Each profile has a boot of its own. In a shared one, a profile would inherit the files, daemons and
modules of those before it, and lockdep and WARN_ON_ONCE would report a fault under only the first.
"""

import sys
import tempfile
from pathlib import Path

from . import parts, profiles, results, summary, terminal
from .outcome import Outcome, gravest
from .progress import say
from .request import Request
from .run import Run


def perform(run: Run) -> Outcome:
    label = f"{run.profile.name}: " if run.request.profiles else ""
    guests = " twice" if run.request.two_guests else ""
    accelerator = run.parts.accelerator.upper()
    say(f"{label}booting Linux {run.parts.linux.release}{guests} under {accelerator}")
    if run.request.terminal:
        say(f"leave with exit, or with {terminal.ESCAPE_NAME} if the guest is stuck")

    outcome = run.perform()
    # Under --allow all, a run that passes has its violations in the table and the report.
    quiet = not outcome.status and "all" in run.request.allowed_caps
    for line in outcome.notes if quiet else summary.details(outcome):
        say(label + line)
    if outcome.failures:
        second = run.results / "peer-console.log"
        say(f"{label}the console is in {run.results / 'console.log'}")
        if second.exists():
            say(f"{label}the second guest's is in {second}")
    return outcome


def run(request: Request) -> int:
    """Return the status of the profile that fared worst."""
    shares = parts.user_shares(request)
    chosen, peer = profiles.choose(request)
    group = ".".join(filter(None, ["rxe-vm", Path(request.kernel).name, request.ulp]))
    outcomes: list[Outcome] = []

    with (
        results.claimed(request.results) as folder,
        tempfile.TemporaryDirectory(prefix="rxe-vm-") as files,
    ):
        results.write(folder, outcomes, group)
        if not chosen:
            say("shard {}/{} has no profile to run".format(*request.shard))
            return 0
        if request.console_log:
            request.console_log.parent.mkdir(parents=True, exist_ok=True)
            request.console_log.write_bytes(b"")
        gathered = parts.gather(request, shares, Path(files, "files"))
        try:
            for profile in chosen:
                kept = results.for_profile(folder, profile.name)
                outcomes.append(perform(Run(request, gathered, profile, peer, kept)))
                results.write(folder, outcomes, group)
        finally:
            if request.profiles or request.pcap or any(one.violations for one in outcomes):
                say(f"the results are in {folder}")
                if outcomes:
                    print(summary.table(outcomes), end="", file=sys.stderr)
    return gravest(outcome.status for outcome in outcomes)

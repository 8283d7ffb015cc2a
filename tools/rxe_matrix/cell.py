# SPDX-License-Identifier: GPL-2.0
"""One ULP under one profile on one kernel: running it, and judging what the run left."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from rxe_vm import CHECKOUT
from rxe_vm.errors import Status

from . import findings, refusals

STEPS = ("connect", "transfer", "reconnect", "teardown")
TIMEOUT_SECONDS = 180
ENDS = {"server": "rxe0", "client": "rxe1"}
KEPT = ("consumers", "peaks", "violations_by_cap", "violation_log")


class Place(NamedTuple):
    kernel: str
    profile: str
    ulp: str

    def folder(self, results: Path) -> Path:
        return results / f"{self.kernel}-{self.ulp}-{self.profile}"

    def has_run(self, results: Path) -> bool:
        return (self.folder(results) / "run.json").exists()


class Cell(TypedDict):
    kernel: str
    release: str
    ulp: str
    profile: str
    verdict: str
    """pass, refusal or finding"""
    cap: str | None
    finding: str | None
    why: str
    steps: list[str]
    """Those that it completed."""
    caps: dict[str, int | str]
    ends: dict[str, dict[str, Any]]


def run(place: Place, results: Path) -> None:
    folder = place.folder(results)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    argv = ["./rxe-vm", "run", *(f"--{key}={value}" for key, value in place._asdict().items())]
    argv += [f"--timeout={TIMEOUT_SECONDS}", f"--results={folder}"]
    argv += ["--", "python3", "-B", "-m", "rxe_matrix.work"]
    done = subprocess.run(
        argv, cwd=CHECKOUT / "tools", capture_output=True, text=True, errors="replace", check=False
    )
    (folder / "run.json").write_text(json.dumps({"status": done.returncode, "said": done.stderr}))
    cell = judge(place, results)
    print(*place, cell["verdict"], cell["finding"] or cell["cap"] or "", file=sys.stderr)


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.exists() else ""


def _complaints(said: str) -> str:
    chatter = r"rxe-vm: (\w+: )?(booting|the results|the console|waiting|building|making) |PROFILE "
    lines = [line for line in said.splitlines()[:-1] or [said] if not re.match(chatter, line)]
    return "\n".join(re.sub(r"^rxe-vm: \w+: ", "", line) for line in lines)


def judge(place: Place, results: Path) -> Cell:
    outcome = json.loads((place.folder(results) / "run.json").read_text())
    kept = place.folder(results) / place.profile
    reports = {
        end: json.loads(text)
        for end, device in ENDS.items()
        if (text := _text(kept / f"report-{device}.json"))
    }
    server = reports.get("server", {})
    steps = _text(kept / "stdout.log").split()
    if steps == list(STEPS[:-1]) and reports and "did not shut down" not in outcome["said"]:
        steps.append(STEPS[-1])
    cell: Cell = {
        "kernel": place.kernel,
        "release": server.get("kernel", ""),
        "ulp": place.ulp,
        "profile": place.profile,
        "verdict": "pass",
        "cap": next((cap for end in reports.values() for cap in end["violations_by_cap"]), None),
        "finding": None,
        "why": "",
        "steps": steps,
        "caps": server.get("caps", {}),
        "ends": {end: {key: report[key] for key in KEPT} for end, report in reports.items()},
    }
    if not outcome["status"] and steps == list(STEPS):
        return cell

    cell["why"] = _complaints(outcome["said"])
    evidence = outcome["said"] + _text(kept / "console.log")
    cell["finding"] = findings.recognise(place.ulp, evidence)
    cell["verdict"] = "finding"
    # A refusal is clean if it comes before the ULP is up, and the kernel stays sound.
    if not steps and reports and outcome["status"] in (Status.SETUP, Status.VIOLATION):
        cell["cap"] = cell["cap"] or refusals.cap_behind(place.ulp, cell["caps"], evidence)
        if cell["cap"] and not cell["finding"]:
            cell["verdict"] = "refusal"
    return cell

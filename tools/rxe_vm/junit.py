# SPDX-License-Identifier: GPL-2.0
"""Outcomes as JUnit XML, with one test case for each profile."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from . import summary
from .errors import Status
from .outcome import Outcome

OUTPUT_BYTES = 64 * 1024
# XML cannot hold these, even as references.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


def _end_of(log: Path) -> str:
    with log.open("rb") as file:
        skipped = file.seek(max(0, log.stat().st_size - OUTPUT_BYTES))
        text = _COLOUR.sub("", file.read().decode(errors="replace"))
    return f"[{log.name} has the first {skipped} bytes]\n{text}" if skipped else text


def _case(outcome: Outcome, group: str, folder: Path) -> Element:
    case = Element("testcase", classname=group, name=outcome.profile, time=f"{outcome.seconds:.1f}")
    details = "\n".join(summary.details(outcome))
    if outcome.status:
        tag = "error" if outcome.status == Status.SETUP else "failure"
        message = outcome.causes()[0].partition("\n")[0]
        SubElement(case, tag, type=outcome.verdict, message=message).text = details
        details = ""
    SubElement(case, "system-out").text = _end_of(folder / "stdout.log")
    SubElement(case, "system-err").text = _end_of(folder / "stderr.log") + details
    return case


def render(outcomes: Sequence[Outcome], group: str, results: Path) -> str:
    cases = [_case(outcome, group, results / outcome.profile) for outcome in outcomes]
    totals = {"tests": str(len(cases)), "time": f"{sum(one.seconds for one in outcomes):.1f}"}
    for tag in ("failure", "error"):
        totals[f"{tag}s"] = str(sum(case.find(tag) is not None for case in cases))
    root = Element("testsuites", totals)
    SubElement(root, "testsuite", totals, name=group).extend(cases)
    indent(root)
    text = _FORBIDDEN.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'

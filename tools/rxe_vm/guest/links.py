# SPDX-License-Identifier: GPL-2.0
"""The job's devices: adding them, describing them to the command, and their record afterwards."""

import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from . import devices, network
from .job import KEPT, Job, Result
from .shell import run

CONTROL = Path("/sys/kernel/rxe_caps")
REPORT_SECONDS = 60


def ends(job: Job) -> tuple[network.End, network.End]:
    """Return this guest's end, and its peer."""
    pair = (network.NEAR, network.FAR)
    if job["ends"] == "both":
        return pair
    near, far = (end._replace(netdev="eth0") for end in pair)
    return (near, far) if job["ends"] == "near" else (far, near)


def _add(end: network.End, settings: str | None) -> None:
    devices.add(end.device, end.netdev)
    if settings:
        (CONTROL / "links" / end.device / "apply").write_text(settings)


def set_up(job: Job) -> dict[str, str]:
    """Return the variables that describe the ends. Another guest's GIDs are not among them."""
    # QEMU holds eth0's packets while an e1000 on its hub is down.
    nics = ["lo", "eth0", *(["eth1"] if job["e1000"] else [])]
    run("ip", "-batch", "-", stdin="\n".join(f"link set {nic} up" for nic in nics))
    own, peer = ends(job)
    if job["ends"] == "both":
        network.add_rules()
        network.create_pair()
    else:
        network.configure_alone(own)
    if job["links"]:
        run("modprobe", "rdma_rxe")

    env: dict[str, str] = {}
    for prefix, end in (("RXE", own), ("RXE_PEER", peer)):
        env |= {
            f"{prefix}_NETDEV": end.netdev,
            f"{prefix}_ADDR": end.addr,
            f"{prefix}_ADDR6": end.addr6,
        }
        if job["links"] and (end is own or job["ends"] == "both"):
            _add(end, job["peer_settings"] if end.device == network.FAR.device else None)
            env |= {
                f"{prefix}_DEV": end.device,
                f"{prefix}_GID_INDEX": str(devices.gid_index(end.device, end.addr)),
                f"{prefix}_GID_INDEX6": str(devices.gid_index(end.device, end.addr6)),
            }
    return env


@contextmanager
def faults(device: str, texts: Sequence[str], notes: list[str]) -> Iterator[None]:
    """Arm faults for the length of a block, and note how often each fired."""
    for text in texts:
        run("rxe-caps", "fault", "arm", device, "--", text)
    yield
    folder = CONTROL / "links" / device / "faults"
    # The command may have deleted the link.
    if texts and folder.exists():
        armed = (folder / "armed").read_text().splitlines()
        notes += (f"fault on {device}: {line}" for line in armed)
        (folder / "clear").write_text("all")


def violations() -> Result:
    """Return those of every link that still exists, in whatever namespace."""
    counts: Counter[str] = Counter()
    lines = []
    for link in sorted(CONTROL.glob("by-id/*")):
        # A link of a namespace that is dying goes at any moment.
        with suppress(OSError):
            for line in (link / "violations_by_cap").read_text().splitlines():
                cap, count = line.split()
                counts[cap] += int(count)
            lines += (link / "violation_log").read_text().splitlines()
    return {"violations": counts, "violation_lines": lines}


def keep_reports() -> list[str]:
    """Save `rxe-caps report` of each link, and return what went wrong."""
    problems = []
    for link in sorted(CONTROL.glob("links/*")):
        for suffix, options in (("txt", []), ("json", ["--json"])):
            argv = ["timeout", str(REPORT_SECONDS), "rxe-caps", "report", link.name, *options]
            # Its status tells of violations, so only its output tells whether it worked.
            report = subprocess.run(argv, capture_output=True, check=False)
            if report.stdout:
                (KEPT / f"report-{link.name}.{suffix}").write_bytes(report.stdout)
            else:
                problems.append(f"no report of {link.name}: {report.stderr.decode().strip()}")
    return problems

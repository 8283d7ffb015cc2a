# SPDX-License-Identifier: GPL-2.0
"""The guest's first program: sets the system up, runs the job, and reports to the host."""

import json
import os
from contextlib import ExitStack
from pathlib import Path

from . import account, command, kmemleak, kmsg, links, network, system, ulps
from .job import RUN, Job, Result
from .shell import GuestError

STOCK_MODULE = system.MODULES / "kernel/drivers/infiniband/sw/rxe/rdma_rxe.ko"


class Agent:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.notes: list[str] = []
        self.capture = ExitStack()
        self.ulp = ExitStack()

    def set_up(self) -> None:
        job = self.job
        system.set_up(job)
        self.user = account.find(job["user"])
        self.env = links.set_up(job)
        own, other = links.ends(job)
        # Under emulation each import takes a while, so a job makes only those that it needs.
        if job["pcap"]:
            from . import capture

            for netdev in {own.netdev, other.netdev}:
                capture.split_trains(netdev)
            if job["ends"] != "far":
                self.capture.enter_context(capture.recording(own.netdev, self.notes))
        if job["ends"] == "near":
            from . import peer

            self.env |= peer.meet(other.addr)
        if job["ulp"]:
            path = self.ulp.enter_context(ulps.across_pair(job["ulp"]))
            if isinstance(path, Path):
                os.chown(path, self.user.uid, self.user.gid)
            self.env[ulps.ULPS[job["ulp"]].variable] = str(path)
        self.ulp.enter_context(links.faults(network.NEAR.device, job["faults"], self.notes))
        self.ulp.enter_context(links.faults(network.FAR.device, job["peer_faults"], self.notes))

    def work(self) -> Result:
        if self.job["ends"] == "far":
            from . import peer

            peer.serve(self.env["RXE_ADDR"], self.user, self.env)
            return {"status": 0}
        env = {**os.environ, "LANG": "C.UTF-8", "RXE_STOCK_MODULE": str(STOCK_MODULE)}
        env |= self.user.variables() | self.env | self.job["env"]
        return command.run(self.job, self.user, env)

    def finish(self, result: Result) -> Result:
        if "timed_out" not in result:
            try:
                self.ulp.close()
            except (GuestError, OSError) as error:
                self.notes.append(f"{self.job['ulp']} did not shut down: {error}")
        self.capture.close()
        self.notes += links.keep_reports()
        if self.job["check_leaks"] and "status" in result:
            Path("/dev/console").write_text(kmemleak.scan())
        return result | links.violations() | {"notes": self.notes}


def main() -> None:
    agent = Agent(json.loads((RUN / "job.json").read_text()))
    try:
        with kmsg.capture() as logged:
            agent.set_up()
    except (GuestError, OSError) as error:
        result: Result = {"error": "\n".join([str(error), *logged[-5:]])}
    else:
        (RUN / "started").touch()
        result = agent.work()
    (RUN / "finished").touch()
    (RUN / "result").write_text(json.dumps(agent.finish(result)))
    (RUN / "result").rename(RUN / "result.json")
    # Threads may still wait for programs of rxe-peer, and the ULP for a command that timed out.
    os._exit(0)


if __name__ == "__main__":
    main()

# SPDX-License-Identifier: GPL-2.0
"""A busy QP leaves a lone processor time for everything else."""

from calling import run_script

# The watchdogs are set to bark after a small part of each transfer's time.
BUSY = """
    echo 2 >/proc/sys/kernel/watchdog_thresh
    echo 4 >/sys/module/rcupdate/parameters/rcu_cpu_stall_timeout
    for program in ib_write_bw ib_read_bw; do
        set -- "$program" --size=8388608 --duration=7 --margin=0 --CPU-freq
        "$@" --ib-dev="$RXE_PEER_DEV" --gid-index="$RXE_PEER_GID_INDEX" >/dev/null &
        until ss -Hltn | grep -q 18515; do sleep 0.2; done
        "$@" --ib-dev="$RXE_DEV" --gid-index="$RXE_GID_INDEX" 127.0.0.1 >/dev/null
        wait $!
    done
    nproc
    cat /sys/class/infiniband/*/ports/1/hw_counters/rcvd_bytes
"""


def test_bulk_causes_no_soft_lockup_and_no_rcu_stall(tmp_path):
    result = run_script(BUSY, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    processors, *received = map(int, result.stdout.split())
    assert processors == 1
    assert [count > 8388608 for count in received] == [True, True]

# SPDX-License-Identifier: GPL-2.0
"""The demo, and the options of rxe-vm that reach the driver."""

import re

import pytest
from calling import call


def test_demo_shows_the_paths_that_rw_c_takes():
    result = call("make", "demo")
    assert result.returncode == 0, result.stderr
    rows = [re.split(r"  +", line.strip()) for line in result.stdout.splitlines() if "KiB" in line]
    assert rows == [
        ["128 KiB", "(stock rxe's)", "20", "640", "0", "verified"],
        ["128 KiB", "max_sgl_rd=3", "20", "20", "20", "verified"],
        ["12 KiB", "max_sgl_rd=3", "20", "60", "0", "verified"],
        ["16 KiB", "max_sgl_rd=3", "20", "20", "20", "verified"],
        ["128 KiB", "max_sge_rd=1", "640", "640", "0", "verified"],
        ["128 KiB", "max_sge_rd=30 max_send_sge=30", "40", "640", "0", "verified"],
        ["128 KiB", "max_sgl_rd=3 max_fast_reg_page_list_len=16", "40", "40", "40", "verified"],
    ]


@pytest.fixture(scope="module")
def output():
    """force_mr is fixed when ib_core loads, so it needs a guest that the other suites lack."""
    script = """
        cd /sys/kernel/rxe_caps/links/rxe0
        echo max_fast_reg_page_list_len=0 > apply || cat last_error
        cat active/max_fast_reg_page_list_len
        cd /

        max_cqe() { ibv_devinfo -v -d "$1" | awk '$1 == "max_cqe:" { print $2 }'; }
        max_cqe "$RXE_DEV"
        max_cqe "$RXE_PEER_DEV"
        rdma link del "$RXE_DEV"
        rdma link del "$RXE_PEER_DEV"
        rmmod rdma_rxe
        modprobe --all udp_tunnel ip6_udp_tunnel
        insmod "$RXE_STOCK_MODULE"
        rdma link add stock type rxe netdev "$RXE_NETDEV"
        max_cqe stock
    """
    options = ["--cap=max_cqe=4095", "--cap=max_qp=99", "--append=ib_core.force_mr=1", "--cpus=1"]
    result = call("tools/rxe-vm", "run", *options, "--", "sh", "-ec", script)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_an_empty_page_list_is_refused_when_the_core_must_register(output):
    assert "force_mr" in output[0]
    assert output[1] == "512"


def test_caps_reach_both_devices_and_stock_rxe_stays_loadable(output):
    assert output[2:] == ["4095", "4095", "32767"]

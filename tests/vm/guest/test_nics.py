# SPDX-License-Identifier: GPL-2.0
"""A link works on every kind of netdev."""

import fcntl
import os
import select
import socket
import struct
import threading
from contextlib import contextmanager

import pytest
from harness import net
from harness.link import Link
from harness.programs import rping
from harness.traffic import carries_traffic
from harness.verbs import UD, exchange, pair
from pyverbs import enums as e

from rxe_vm.guest.shell import run, wait_for

ADDRESSES = (("198.51.100.1", "fd00:4792::1"), ("198.51.100.2", "fd00:4792::2"))
TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 0x1, 0x1000

# What puts the netdev "upper" on top of "lower", one end of a veth pair.
STACKS = {
    "bridge": ["link add upper type bridge", "link set lower master upper"],
    "bond": ["link add upper type bond mode active-backup", "link set lower master upper"],
    "macvlan": ["link add upper link lower type macvlan"],
}


@pytest.fixture
def cable(no_links, cleanup):
    net.ip("link add lower type veth peer name other", "link set other up")
    cleanup.callback(net.ip, "link del lower")


def add_link(cleanup, name, netdev, addresses):
    link = Link(name, netdev, *addresses).add()
    cleanup.callback(link.delete)
    wait_for(f"{name} to be active", lambda: "ACTIVE" in (link.port / "state").read_text())
    return link


@pytest.fixture
def join(no_links, cleanup):
    """Gives two netdevs addresses, and returns links on them or on their parents."""

    def join(*netdevs, parents=None):
        ends = [(netdev, *addresses) for netdev, addresses in zip(netdevs, ADDRESSES, strict=True)]
        cleanup.enter_context(net.routed_apart(*ends))
        names = zip(("nic0", "nic1"), parents or netdevs, ADDRESSES, strict=True)
        return [add_link(cleanup, *link) for link in names]

    return join


def bytes_sent(netdev):
    with open(f"/sys/class/net/{netdev}/statistics/tx_bytes") as counter:
        return int(counter.read())


@pytest.fixture
def check(open_host):
    """Requires both families to work between two links, and the data to leave by a netdev."""

    def check(links, through):
        for family in ("addr", "addr6"):
            near, far = (open_host(link, getattr(link, family)) for link in links)
            before = bytes_sent(through)
            carries_traffic(near, far, size=100_000)
            exchange(*pair(near, far, UD))
            assert bytes_sent(through) - before > 100_000

    return check


def test_virtio_net_and_e1000(join, check):
    """rxe-vm --e1000 cables them to each other."""
    links = join("eth0", "eth1")
    check(links, through="eth0")
    check(links[::-1], through="eth1")


@pytest.mark.parametrize("kind", STACKS)
def test_a_netdev_on_top_of_another(cable, join, check, cleanup, kind):
    net.ip(*STACKS[kind], "link set lower up")
    cleanup.callback(net.ip, "link del upper")
    check(join("upper", "other"), through="lower")


def test_a_vlan_through_a_link_on_its_parent(cable, join, check):
    vlans = [f"link add {parent}.7 link {parent} type vlan id 7" for parent in ("lower", "other")]
    net.ip("link set lower up", *vlans)
    links = join("lower.7", "other.7", parents=("lower", "other"))
    check(links, through="lower.7")
    rping(links[0].addr, links[1].addr)
    rping(links[0].addr, links[0].addr)


@contextmanager
def tun_cable(*names):
    """Make two TUN netdevs, and pass each one's packets to the other."""
    ends = [os.open("/dev/net/tun", os.O_RDWR) for _ in names]
    for end, name in zip(ends, names, strict=True):
        fcntl.ioctl(end, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI))
    net.ip(*(f"link set {name} up" for name in names))
    stop = os.eventfd(0)

    def relay():
        while stop not in (ready := select.select([stop, *ends], [], [])[0]):
            for end in ready:
                os.write(ends[ends[0] == end], os.read(end, 65536))

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield
    finally:
        os.eventfd_write(stop, 1)
        thread.join()
        for fd in (stop, *ends):
            os.close(fd)


def test_tun(join, check, cleanup):
    run("modprobe", "tun")
    cleanup.enter_context(tun_cable("tun0", "tun1"))
    check(join("tun0", "tun1"), through="tun0")


def test_loopback(no_links, open_host, cleanup):
    host = open_host(add_link(cleanup, "nic0", "lo", ("127.0.0.1", "::1")))
    carries_traffic(host, host, path_mtu=e.IBV_MTU_4096)
    exchange(*pair(host, host, UD))


def test_link_local_addresses(no_links, open_host, cleanup):
    net.ip("link add lower type veth peer name other")
    cleanup.callback(net.ip, "link del lower")
    ends = {"lower": "fe80::1", "other": "fe80::2"}
    for netdev, addr in ends.items():
        net.ip(f"link set {netdev} up", f"addr add {addr}/64 dev {netdev} nodad")
    for (netdev, addr), other in zip(ends.items(), reversed(ends.values()), strict=True):
        net.introduce(f"{addr}%{netdev}", f"{other}%{netdev}")
    near, far = (
        open_host(add_link(cleanup, f"nic{number}", netdev, (addr,)))
        for number, (netdev, addr) in enumerate(ends.items())
    )
    before = bytes_sent("other")
    carries_traffic(near, far, size=100_000)
    exchange(*pair(near, far, UD))
    assert bytes_sent("other") - before > 100_000


@pytest.mark.parametrize(
    ("off", "on"),
    [
        (["tx-udp-segmentation"], []),
        (["tx-udp-segmentation", "tso"], ["gro"]),
        (["tx", "rx", "sg"], []),
    ],
    ids=["segmented", "segmented_and_merged", "no_offload"],
)
def test_veth_with_other_offloads(links, check, off, on):
    with net.features([link.netdev for link in links], off, on):
        check(links, through=links[1].netdev)


@pytest.mark.parametrize("family", ["addr", "addr6"])
def test_a_lone_packet_does_not_overtake_a_train_that_gro_holds(links, open_host, family):
    """The last response has a longer header than the train of two before it, and so goes alone."""
    near, far = (open_host(link, getattr(link, family)) for link in links)
    size = 5 * 1024
    a, _ = pair(near, far, size=size, attributes={"path_mtu": e.IBV_MTU_1024})
    with (
        net.features([link.netdev for link in links], ["tx-udp-segmentation", "tso"], ["gro"]),
        near.link.counting("completer_retry_err") as retries,
    ):
        for _ in range(10):
            a.do(e.IBV_WR_RDMA_READ, a.buf.sge(size))
    assert retries == {"completer_retry_err": 0}


def test_namespaces_at_both_ends(no_links, cleanup):
    spaces = [cleanup.enter_context(net.namespace(name)) for name in ("left", "right")]
    net.ip("link add left netns left type veth peer name right netns right")
    prefixes = [("ip", "netns", "exec", space) for space in spaces]
    for space, prefix, (addr, _) in zip(spaces, prefixes, ADDRESSES, strict=True):
        net.ip(f"link set {space} up", f"addr add {addr}/24 dev {space}", options=["-n", space])
        run(*prefix, "rdma", "link", "add", space, "type", "rxe", "netdev", space)
        Link(space, space).gid_index(addr)
    rping(ADDRESSES[0][0], ADDRESSES[1][0], 10, 4000, *prefixes)

    cleanup.close()
    wait_for("the links to go", lambda: not any(Link(space, space).exists() for space in spaces))


def test_a_real_nic_leaves_a_dying_namespace_without_its_link(no_links, cleanup):
    """The kernel frees the namespace without waiting for us, routes that we cache and all."""
    here, there = ADDRESSES[0][1], ADDRESSES[1][1]
    net.ip("link set eth1 up", f"addr add {there}/64 dev eth1 nodad")
    cleanup.callback(net.ip, f"addr del {there}/64 dev eth1", "link set eth0 up")
    add_link(cleanup, "nic1", "eth1", (there,)).gid_index(there)
    with net.namespace("left") as space:
        inside = ("ip", "netns", "exec", space)
        net.ip(f"link set eth0 netns {space}")
        net.ip("link set eth0 up", f"addr add {here}/64 dev eth0 nodad", options=["-n", space])
        run(*inside, "rdma", "link", "add", "nic0", "type", "rxe", "netdev", "eth0")
        Link("nic0", "eth0").gid_index(here)
        # The carrier reaches the stack up to a second late, and rping waits only two for ARP.
        run(*inside, "ping", "-c", "1", "-w", "20", there)
        rping(here, there, 3, 4000, inside, ())
    wait_for("eth0 to come back", lambda: os.path.exists("/sys/class/net/eth0"))
    wait_for("its link to go", lambda: not Link("nic0", "eth0").exists())


def test_the_port_is_held_only_while_there_is_a_link(links):
    def is_free(family):
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            try:
                probe.bind(("", 4791))
            except OSError:
                return False
            return True

    for link in links:
        assert not is_free(socket.AF_INET) and not is_free(socket.AF_INET6)
        link.delete()
    assert is_free(socket.AF_INET) and is_free(socket.AF_INET6)

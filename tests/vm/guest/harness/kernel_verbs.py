# SPDX-License-Identifier: GPL-2.0
"""Kernel verbs in the words of harness.verbs, so that either kind of host can play a part.

The kernel and libibverbs number opcodes, flags, states, statuses and events alike.
"""

from enum import IntEnum
from ipaddress import IPv4Address
from pathlib import Path

from pyverbs import enums as e
from pyverbs.wr import SGE

from rxe_vm.guest.shell import wait_for

from .link import gid_of
from .verbs import ALL_ACCESS, RC, REMOTE_ACCESS, UC, UD, Buffer, Endpoint

PAGE = 4096
WR_READ_WITH_INV, WR_REG_MR, WR_REG_MR_INTEGRITY = 11, 0x20, 0x21
ARM_SOLICITED, ARM_NEXT, REPORT_MISSED = 1, 2, 4


class Context(IntEnum):
    """enum ib_poll_context"""

    SOFTIRQ = 0
    WORKQUEUE = 1
    UNBOUND_WORKQUEUE = 2
    DIRECT = 3


# The attributes that the specification requires for each step from RESET.
_INIT = e.IBV_QP_PKEY_INDEX | e.IBV_QP_PORT
_PATH = e.IBV_QP_AV | e.IBV_QP_PATH_MTU | e.IBV_QP_DEST_QPN | e.IBV_QP_RQ_PSN
_RETRIES = e.IBV_QP_TIMEOUT | e.IBV_QP_RETRY_CNT | e.IBV_QP_RNR_RETRY
_STEPS = {
    RC: (
        _INIT | e.IBV_QP_ACCESS_FLAGS,
        _PATH | e.IBV_QP_MAX_DEST_RD_ATOMIC | e.IBV_QP_MIN_RNR_TIMER,
        e.IBV_QP_SQ_PSN | e.IBV_QP_MAX_QP_RD_ATOMIC | _RETRIES,
    ),
    UC: (_INIT | e.IBV_QP_ACCESS_FLAGS, _PATH, e.IBV_QP_SQ_PSN),
    UD: (_INIT | e.IBV_QP_QKEY, 0, e.IBV_QP_SQ_PSN),
}


def _sge_fields(sges):
    sges = [sges] if isinstance(sges, SGE) else sges
    return {name: [getattr(sge, name) for sge in sges] for name in ("addr", "length", "lkey")}


class KernelObject:
    """What a create verb made. The fields of the verb's reply are its attributes."""

    def __init__(self, host, verb, **arguments):
        self.host, self.channel = host, host.channel
        vars(self).update(self.channel.call(verb, **arguments))

    def close(self):
        self.channel.send("destroy", handle=self.handle)
        self.channel.forget(self.address)

    def events(self):
        events = self.channel.reports("event", self.address)
        assert not any(event.inside_verb for event in events), "a verb called an event handler"
        return [event.event for event in events]

    def expect_event(self, kind):
        wait_for(f"event {kind}", lambda: kind in self.events())


class KernelCQ(KernelObject):
    """The test polls and arms it, unless it has a poll context."""

    def __init__(self, host, size, vector, context, pool):
        shape = {"cqe": size, "vector": vector, "context": context, "pool": pool}
        super().__init__(host, "create_cq", device=host.guid, **shape)
        self.context = context

    def poll(self, count=1):
        if self.context is None:
            self.host.atomic("poll_cq", cq=self.handle, entries=min(count, 64))
        elif self.context is Context.DIRECT:
            self.channel.send("process_cq", cq=self.handle, entries=count)
        waiting = self.channel.reports("completion", self.address)
        taken, waiting[:] = waiting[:count], waiting[count:]
        return len(taken), taken

    def arm(self, flags=ARM_NEXT):
        """Return whether the driver reports missed events."""
        return self.host.atomic("arm_cq", cq=self.handle, flags=flags)["missed"] > 0

    def moderate(self, count, period):
        self.channel.send("moderate_cq", cq=self.handle, count=count, period=period)

    def notifications(self):
        """Return how often the completion handler has been called."""
        calls = self.channel.reports("notification", self.address)
        assert not any(call.inside_verb for call in calls), "a verb called a completion handler"
        return len(calls)


class KernelSRQ(KernelObject):
    def post_recvs(self, requests):
        self.host.post("recv", requests, srq=self.handle)

    def modify(self, **attributes):
        self.channel.send("modify_srq", srq=self.handle, **attributes)

    def query(self):
        return self.channel.call("query_srq", srq=self.handle)


class FastMR(KernelObject):
    """An MR for fast registration. map() sets iova and length."""

    opcode = WR_REG_MR

    def map(self, sges, page_size=PAGE):
        """Return how many of the segments the mapping covers."""
        segments = _sge_fields(sges)
        reply = self.channel.call("map_mr", mr=self.handle, page_size=page_size, **segments)
        self.iova, self.length = reply["iova"], reply["length"]
        return reply["mapped"]

    def next_key(self):
        self.key = self.channel.call("update_key", mr=self.handle)["key"]

    def register_wr(self, access=ALL_ACCESS):
        fields = {"mr": self.handle, "rkey": self.key, "access": access}
        return {"opcode": self.opcode, "send_flags": e.IBV_SEND_SIGNALED, **fields}

    def sge(self, length=None, offset=0):
        return SGE(self.iova + offset, self.length if length is None else length, self.key)

    def at(self, offset=0):
        return self.iova + offset, self.key


class IntegrityMR(FastMR):
    opcode = WR_REG_MR_INTEGRITY

    def register_wr(self, access=ALL_ACCESS & ~e.IBV_ACCESS_REMOTE_ATOMIC):
        return super().register_wr(access)

    def map_protected(self, data, meta, mem, wire, check_mask=0xFF):
        """mem and wire are the fields of struct ib_t10_dif_domain, or None for no tuples."""
        fields = _sge_fields(data) | {f"meta_{k}": v for k, v in _sge_fields(meta).items()}
        for side, domain in (("mem", mem), ("wire", wire)):
            fields |= {f"{side}_{name}": value for name, value in (domain or {}).items()}
        reply = self.channel.call("map_mr_pi", mr=self.handle, check_mask=check_mask, **fields)
        self.iova, self.length = reply["iova"], reply["length"]

    def error(self):
        """Return the fields of struct ib_sig_err, or an empty dict."""
        return self.channel.call("check_mr", mr=self.handle)


class KernelBuffer(Buffer):
    """Memory that is addressed through a PD's DMA MR."""

    def __init__(self, pd, size):
        self.size = size
        self.memory, self.addr = pd.channel.allocate(size)
        self.lkey, self.rkey = pd.lkey, pd.rkey


class KernelHost:
    """A kernel consumer of one device. With irqs_off set, it calls so whatever may be called so."""

    def __init__(self, channel, link):
        self.channel, self.link, self.addr = channel, link, link.addr
        self.guid = int((link.device / "node_guid").read_text().replace(":", ""), 16)
        self.gid_index = link.gid_index()
        self.irqs_off = False
        self.pd = self.new_pd(global_rkey=True)

    def atomic(self, verb, **arguments):
        return self.channel.call(verb, irqs_off=self.irqs_off, **arguments)

    def post(self, kind, requests, **queue):
        for request in requests:
            self.channel.send(f"stage_{kind}", **request)
        self.atomic(f"post_{kind}", **queue)

    def speed_up(self, qp):
        """Have a QP in the error state flush slowly, and then fast. That is what moves DIM.

        It takes a sample every 64 polls, in whole completions a millisecond.
        """
        self.channel.send("post_bursts", qp=qp.handle, count=130, size=1, pause_us=2000)
        self.channel.send("post_bursts", qp=qp.handle, count=130, size=16)

    def attributes(self):
        return self.channel.call("query_device", device=self.guid)

    def new_pd(self, global_rkey=False):
        return KernelObject(self, "create_pd", device=self.guid, global_rkey=global_rkey)

    def new_mr(self, pages=4, pd=None, gaps=False):
        return FastMR(self, "create_mr", pd=(pd or self.pd).handle, pages=pages, gaps=gaps)

    def integrity_mr(self, segments=4, meta_segments=4):
        shape = {"pages": segments, "meta_segments": meta_segments}
        return IntegrityMR(self, "create_mr", pd=self.pd.handle, **shape)

    def buffer(self, size=PAGE):
        return KernelBuffer(self.pd, size)

    def cq(self, size=255, vector=0, context=None, pool=False):
        return KernelCQ(self, size, vector, context, pool)

    def srq(self, depth=15, sges=1, no_handler=False):
        shape = {"max_wr": depth, "max_sge": sges, "no_handler": no_handler}
        return KernelSRQ(self, "create_srq", pd=self.pd.handle, **shape)

    def endpoint(self, kind=RC, **options):
        return KernelEndpoint(self, kind, **options)

    def path_to(self, addr, netdev=None):
        gid = int(gid_of(addr).replace(":", ""), 16)
        mac = Path("/sys/class/net", netdev or self.link.netdev, "address").read_text()
        mac = int(mac.replace(":", ""), 16)
        return {"dgid": list(divmod(gid, 1 << 64)), "sgid_index": self.gid_index, "dmac": mac}

    def ah(self, addr):
        path = self.path_to(addr)
        return KernelObject(self, "create_ah", pd=self.pd.handle, irqs_off=self.irqs_off, **path)

    def join(self, endpoint, group):
        """Attach a UD QP to an IPv4 group, until the result is closed."""
        address = int(IPv4Address(group))
        return KernelObject(self, "join_group", qp=endpoint.qp.handle, group=address)


class KernelEndpoint(Endpoint):
    """A request is a dict of the fields that the module's stage verbs take."""

    def __init__(
        self, host, kind, *, size=8192, depth=63, recv_depth=None, sges=1, recv_sges=None,
        inline=0, scq=None, rcq=None, srq=None, integrity=False,
    ):  # fmt: skip
        self.host, self.kind, self.srq = host, kind, srq
        self.scq, self.rcq = scq or host.cq(), rcq or host.cq()
        self.buf = host.buffer(size)
        self.peer = None
        self.qp = self.granted = KernelObject(
            host,
            "create_qp",
            pd=host.pd.handle,
            qp_type=kind,
            send_cq=self.scq.handle,
            recv_cq=self.rcq.handle,
            srq=srq and srq.handle,
            max_send_wr=depth,
            max_recv_wr=depth if recv_depth is None else recv_depth,
            max_send_sge=sges,
            max_recv_sge=sges if recv_sges is None else recv_sges,
            max_inline_data=inline,
            integrity=integrity,
        )
        self.qpn = self.qp.qp_num

    def connect(self, peer, until=e.IBV_QPS_RTS, psn=0x1234, **attributes):
        self.peer = peer
        attributes = {
            "qp_access_flags": REMOTE_ACCESS, "path_mtu": e.IBV_MTU_1024,
            "dest_qp_num": peer.qpn, "psn": psn, "max_rd_atomic": 16, "max_dest_rd_atomic": 16,
            "timeout": 18, "retry_cnt": 7, "min_rnr_timer": 12, "rnr_retry": 7,
            **self.host.path_to(peer.host.addr, peer.host.link.netdev), **attributes,
        }  # fmt: skip
        for state, mask in zip(range(e.IBV_QPS_INIT, until + 1), _STEPS[self.kind], strict=False):
            self.move_to(state, mask, **attributes)

    def move_to(self, state, mask=0, **attributes):
        change = {"qp_state": state, "mask": e.IBV_QP_STATE | mask, **attributes}
        self.host.channel.send("modify_qp", qp=self.qp.handle, **change)

    @property
    def state(self):
        return self.host.channel.call("query_qp", qp=self.qp.handle)["qp_state"]

    def drain(self):
        """Call ib_drain_qp(), which needs CQs that have a poll context."""
        assert None not in (self.scq.context, self.rcq.context)
        self.host.channel.send("drain_qp", qp=self.qp.handle)

    def wr(
        self, opcode, sges=(), remote=None, *, wr_id=0, flags=e.IBV_SEND_SIGNALED, imm=0,
        operands=(0, 0),
    ):  # fmt: skip
        addr, rkey = remote or self.peer.buf.at()
        return {
            "opcode": opcode, "wr_id": wr_id, "send_flags": flags, "invalidate": imm,
            "remote_addr": addr, "rkey": rkey, "add": operands[0], **_sge_fields(sges),
        }  # fmt: skip

    def recv_wr(self, sges=None, wr_id=0):
        return {"wr_id": wr_id, **_sge_fields(self.buf.sge() if sges is None else sges)}

    def post(self, *args, **options):
        self.post_chain([self.wr(*args, **options)])

    def post_chain(self, wrs):
        self.host.post("send", wrs, qp=self.qp.handle)

    def post_recv(self, sges=None, wr_id=0):
        self.post_recvs([self.recv_wr(sges, wr_id)])

    def post_recvs(self, wrs):
        if self.srq:
            self.srq.post_recvs(wrs)
        else:
            self.host.post("recv", wrs, qp=self.qp.handle)

    def register(self, mr, sges, access=ALL_ACCESS):
        """Map the segments into a FastMR, and register it."""
        assert mr.map(sges) == len(_sge_fields(sges)["addr"])
        self.post_chain([mr.register_wr(access)])
        self.sent()
        return mr

# SPDX-License-Identifier: GPL-2.0
"""Runs in a guest: one RC queue pair and its buffer."""

from pyverbs import enums
from pyverbs.addr import GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR
from pyverbs.pd import PD
from pyverbs.qp import QP, QPAttr, QPCap, QPInitAttr
from pyverbs.wr import SGE, RecvWR, SendWR

from rxe_vm.guest.shell import wait_for

SIZE = 256
ACCESS = enums.IBV_ACCESS_LOCAL_WRITE | enums.IBV_ACCESS_REMOTE_READ | enums.IBV_ACCESS_REMOTE_WRITE
OPCODES = {
    "send": enums.IBV_WR_SEND,
    "write": enums.IBV_WR_RDMA_WRITE,
    "read": enums.IBV_WR_RDMA_READ,
}


class Endpoint:
    def __init__(self, device, gid_index):
        self.gid_index = gid_index
        self.context = Context(name=device)
        self.pd = PD(self.context)
        self.cq = CQ(self.context, 8)
        self.mr = MR(self.pd, SIZE, ACCESS)
        init = QPInitAttr(qp_type=enums.IBV_QPT_RC, scq=self.cq, rcq=self.cq, cap=QPCap())
        self.qp = QP(self.pd, init)

    def close(self):
        self.context.close()

    def describe(self):
        gid = self.context.query_gid(1, self.gid_index).gid
        return {"gid": gid, "qpn": self.qp.qp_num, "rkey": self.mr.rkey, "addr": self.mr.buf}

    def connect(self, peer):
        self.peer = peer
        route = GlobalRoute(dgid=GID(peer["gid"]), sgid_index=self.gid_index, hop_limit=64)
        attr = QPAttr(port_num=1, path_mtu=enums.IBV_MTU_1024)
        attr.ah_attr = AHAttr(is_global=1, gr=route, port_num=1)
        attr.dest_qp_num = peer["qpn"]
        attr.qp_access_flags = ACCESS
        attr.max_rd_atomic = attr.max_dest_rd_atomic = 1
        attr.timeout, attr.retry_cnt, attr.rnr_retry = 18, 7, 7
        self.qp.to_rts(attr)

    def fill(self, data):
        self.mr.write(bytes(data), len(data))

    def contents(self):
        return list(self.mr.read(SIZE, 0))

    def post_receive(self):
        self.qp.post_recv(RecvWR(sg=[SGE(self.mr.buf, SIZE, self.mr.lkey)], num_sge=1))

    def transfer(self, verb, size):
        sge = SGE(self.mr.buf, size, self.mr.lkey)
        request = SendWR(opcode=OPCODES[verb], sg=[sge], num_sge=1)
        request.set_wr_rdma(self.peer["rkey"], self.peer["addr"])
        self.qp.post_send(request)
        self.complete()

    def complete(self):
        """Wait for a successful completion, and return its length."""
        (completion,) = wait_for("a completion", lambda: self.cq.poll()[1])
        assert completion.status == enums.IBV_WC_SUCCESS, completion
        return completion.byte_len

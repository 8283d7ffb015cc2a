// SPDX-License-Identifier: GPL-2.0
/* Verbs that post, poll and arm. Those run with interrupts off if the test asks. */
#include "verbs.h"

#define MAX_CHAIN	512
#define MAX_SGES	4096
#define MAX_POLL	64

union work_request {
	struct ib_recv_wr recv;
	struct ib_send_wr send;
	struct ib_rdma_wr rdma;
	struct ib_atomic_wr atomic;
	struct ib_reg_wr reg;
};

/* A work request's id is the index of its entry here. */
static struct ib_cqe ids[1024];

/* What the next post takes. Guarded by objects_lock. */
static union work_request chain[MAX_CHAIN];
static struct ib_sge sges[MAX_SGES];
static unsigned int chain_length, sges_used;

static void report_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	bool invalidated = wc->status == IB_WC_SUCCESS && (wc->wc_flags & IB_WC_WITH_INVALIDATE);

	report("completion", { "address", (uintptr_t)cq }, { "wr_id", wc->wr_cqe - ids },
	       { "status", wc->status }, { "opcode", wc->opcode }, { "byte_len", wc->byte_len },
	       { "invalidated", invalidated ? wc->ex.invalidate_rkey : 0 },
	       { "softirq", !!in_serving_softirq() }, { "inside_verb", inside_verb() });
}

void datapath_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		ids[i].done = report_completion;
}

void datapath_reset(void)
{
	/* A driver that kept a pointer to a posted request now reads nonsense. */
	memset(chain, 0xa5, chain_length * sizeof(*chain));
	memset(sges, 0xa5, sges_used * sizeof(*sges));
	chain_length = 0;
	sges_used = 0;
}

/* Appends a request, filled in as far as sends and receives are alike. */
static union work_request *stage(const struct field *call)
{
	unsigned int count = arg_count(call, "addr");
	union work_request *wr;

	BUILD_BUG_ON(offsetof(struct ib_send_wr, num_sge) != offsetof(struct ib_recv_wr, num_sge));
	if (chain_length == MAX_CHAIN || count > MAX_SGES - sges_used ||
	    arg(call, "wr_id") >= ARRAY_SIZE(ids))
		return NULL;

	wr = memset(&chain[chain_length], 0, sizeof(*wr));
	if (chain_length++)
		wr[-1].recv.next = &wr->recv;
	wr->recv.wr_cqe = &ids[arg(call, "wr_id")];
	wr->recv.sg_list = &sges[sges_used];
	wr->recv.num_sge = count;
	for (unsigned int i = 0; i < count; i++)
		sges[sges_used++] = (struct ib_sge){
			.addr = arg_at(call, "addr", i),
			.length = arg_at(call, "length", i),
			.lkey = arg_at(call, "lkey", i),
		};
	return wr;
}

static int stage_recv(const struct field *call)
{
	return stage(call) ? 0 : -E2BIG;
}

static int stage_send(const struct field *call)
{
	union work_request *wr = stage(call);

	if (!wr)
		return -E2BIG;
	wr->send.opcode = arg(call, "opcode");
	wr->send.send_flags = arg(call, "send_flags");
	wr->send.ex.invalidate_rkey = arg(call, "invalidate");

	switch (wr->send.opcode) {
	case IB_WR_REG_MR:
	case IB_WR_REG_MR_INTEGRITY:
		wr->reg.mr = object_find(KIND_MR, arg(call, "mr"));
		wr->reg.key = arg(call, "rkey");
		wr->reg.access = arg(call, "access");
		return wr->reg.mr ? 0 : -EBADF;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wr->atomic.remote_addr = arg(call, "remote_addr");
		wr->atomic.rkey = arg(call, "rkey");
		wr->atomic.compare_add = arg(call, "add");
		return 0;
	default:
		wr->rdma.remote_addr = arg(call, "remote_addr");
		wr->rdma.rkey = arg(call, "rkey");
		return 0;
	}
}

static int finish_post(int err, const union work_request *bad)
{
	if (err && bad)
		report("reply", { "bad_wr", bad - chain });
	datapath_reset();
	return err;
}

static int post_send(const struct field *call)
{
	struct ib_qp *qp = object_find(KIND_QP, arg(call, "qp"));
	const struct ib_send_wr *bad = NULL;
	int err;

	err = qp && chain_length ? ib_post_send(qp, &chain->send, &bad) : -EBADF;
	return finish_post(err, (const void *)bad);
}

static int post_recv(const struct field *call)
{
	struct ib_srq *srq = object_find(KIND_SRQ, arg(call, "srq"));
	struct ib_qp *qp = object_find(KIND_QP, arg(call, "qp"));
	const struct ib_recv_wr *bad = NULL;
	int err = -EBADF;

	if (chain_length && srq)
		err = ib_post_srq_recv(srq, &chain->recv, &bad);
	else if (chain_length && qp)
		err = ib_post_recv(qp, &chain->recv, &bad);
	return finish_post(err, (const void *)bad);
}

static int poll_cq(const struct field *call)
{
	struct ib_cq *cq = object_find(KIND_CQ, arg(call, "cq"));
	static struct ib_wc wcs[MAX_POLL + 1];
	u64 asked = arg(call, "entries");
	int polled;

	if (!cq || asked > MAX_POLL)
		return -EBADF;

	memset(&wcs[asked], 0xa5, sizeof(*wcs));
	polled = ib_poll_cq(cq, asked, wcs);
	if (polled < 0)
		return polled;
	if (polled > asked || memchr_inv(&wcs[asked], 0xa5, sizeof(*wcs)))
		return -EOVERFLOW;

	for (int i = 0; i < polled; i++)
		wcs[i].wr_cqe->done(cq, &wcs[i]);
	return 0;
}

static int process_cq(const struct field *call)
{
	struct ib_cq *cq = object_find(KIND_CQ, arg(call, "cq"));

	if (!cq)
		return -EBADF;
	ib_process_cq_direct(cq, arg(call, "entries"));
	return 0;
}

static int arm_cq(const struct field *call)
{
	struct ib_cq *cq = object_find(KIND_CQ, arg(call, "cq"));
	int missed = cq ? ib_req_notify_cq(cq, arg(call, "flags")) : -EBADF;

	if (missed < 0)
		return missed;
	report("reply", { "missed", missed });
	return 0;
}

const struct verb datapath_verbs[] = {
	{ "stage_send", stage_send },
	{ "stage_recv", stage_recv },
	{ "post_send", post_send },
	{ "post_recv", post_recv },
	{ "poll_cq", poll_cq },
	{ "process_cq", process_cq },
	{ "arm_cq", arm_cq },
	{}
};

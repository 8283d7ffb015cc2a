// SPDX-License-Identifier: GPL-2.0
#include "engine.h"
#include "fault_work.h"
#include "qp.h"
#include "qp_state.h"
#include "srq.h"

static struct rxe_occasion occasion_of(const struct rxe_qp *qp, enum ib_wc_opcode opcode)
{
	static const u16 operations[] = {
		[IB_WC_SEND] = RXE_ON_SEND,
		[IB_WC_RDMA_WRITE] = RXE_ON_WRITE,
		[IB_WC_RDMA_READ] = RXE_ON_READ,
		[IB_WC_COMP_SWAP] = RXE_ON_ATOMIC,
		[IB_WC_FETCH_ADD] = RXE_ON_ATOMIC,
		[IB_WC_LOCAL_INV] = RXE_ON_LOCAL_INV,
		[IB_WC_REG_MR] = RXE_ON_REG_MR,
	};
	u16 operation = RXE_ON_OTHER;

	if (opcode & IB_WC_RECV)
		operation = RXE_ON_RECV;
	else if (opcode < ARRAY_SIZE(operations) && operations[opcode])
		operation = operations[opcode];
	return (struct rxe_occasion){ .qpn = qp->qpn, .operation = operation, .opcode = operation };
}

static void qp_events(struct rxe_qp *qp, const struct rxe_occasion *occasion)
{
	struct rxe_hit hit;

	if (rxe_fault_fires(qp->dev, RXE_FAULT_qp_fatal, occasion, &hit))
		rxe_qp_abort(qp);
	if (rxe_fault_fires(qp->dev, RXE_FAULT_cq_error, occasion, &hit)) {
		rxe_cq_fail(occasion->operation == RXE_ON_RECV ? qp->recv.cq : qp->send.cq);
		rxe_qp_abort(qp);
	}
	if (qp->srq && rxe_fault_fires(qp->dev, RXE_FAULT_srq_error, occasion, &hit)) {
		rxe_srq_fail(qp->srq);
		rxe_qp_abort(qp);
	}
}

static void device_events(struct rxe_dev *dev, const struct rxe_occasion *occasion)
{
	struct rxe_hit hit;

	for (int kind = RXE_FAULT_port_down; kind <= RXE_FAULT_unplug; kind++)
		if (rxe_fault_fires(dev, kind, occasion, &hit))
			dev->faults->strike(dev->faults, kind, &hit);
}

/* Returns false if the QP has failed. */
static bool survives_events(struct rxe_qp *qp, const struct rxe_occasion *occasion)
{
	qp_events(qp, occasion);
	device_events(qp->dev, occasion);
	return qp->state != IB_QPS_ERR;
}

static bool stalls(struct rxe_qp *qp)
{
	struct rxe_stall *stall = &qp->req.stall;
	ktime_t left = ktime_sub(stall->until, ktime_get());

	if (left <= 0 || rxe_faults_rest(qp->dev) ||
	    !rxe_faults_have(qp->dev->faults, stall->fault)) {
		stall->fault = 0;
		return false;
	}
	rxe_engine_wake_in(qp, min_t(ktime_t, left, RXE_FAULT_POLL));
	return true;
}

bool rxe_fault_request(struct rxe_qp *qp, struct rxe_swqe *wqe)
{
	struct rxe_occasion occasion = occasion_of(qp, wqe->op->wc_opcode);
	struct rxe_hit hit;

	if (qp->req.stall.fault)
		return !stalls(qp);
	if (!survives_events(qp, &occasion))
		return false;

	if (rxe_fault_fires(qp->dev, RXE_FAULT_status, &occasion, &hit))
		wqe->status = hit.code;
	if (!rxe_fault_fires(qp->dev, RXE_FAULT_stall, &occasion, &hit))
		return true;

	qp->req.stall.fault = hit.id;
	qp->req.stall.until = hit.us ? ktime_add_us(ktime_get(), hit.us) : KTIME_MAX;
	return !stalls(qp);
}

u8 rxe_fault_claim(struct rxe_qp *qp)
{
	struct rxe_occasion occasion = occasion_of(qp, IB_WC_RECV);
	struct rxe_hit hit;

	if (rxe_fault_fires(qp->dev, RXE_FAULT_rnr, &occasion, &hit) || !rxe_responder_take_wqe(qp))
		return RXE_AETH_RNR;
	if (!survives_events(qp, &occasion))
		return RXE_NAK_OPERATION;
	if (!rxe_fault_fires(qp->dev, RXE_FAULT_status, &occasion, &hit))
		return RXE_ACK;

	qp->resp.wqe_error = hit.code;
	return RXE_NAK_OPERATION;
}

u32 rxe_fault_completion(struct rxe_qp *qp, const struct ib_wc *wc)
{
	struct rxe_occasion occasion = occasion_of(qp, wc->opcode);
	struct rxe_hit hit;

	return wc->status == IB_WC_SUCCESS &&
	       rxe_fault_fires(qp->dev, RXE_FAULT_slow, &occasion, &hit) ? hit.us : 0;
}

static void fire_on_qp(struct rxe_qp *qp, void *id)
{
	struct rxe_occasion occasion = { .qpn = qp->qpn, .arming = *(u32 *)id };

	rxe_engine_lock(qp);
	if (qp->state != IB_QPS_RESET && qp->state != IB_QPS_ERR)
		qp_events(qp, &occasion);
	rxe_engine_unlock(qp);
}

void rxe_fault_fire_now(struct rxe_dev *dev, enum rxe_fault_kind kind, u32 id)
{
	if (kind < RXE_FAULT_port_down)
		rxe_qps_visit(dev, fire_on_qp, &id);
	else
		device_events(dev, &(struct rxe_occasion){ .arming = id });
}

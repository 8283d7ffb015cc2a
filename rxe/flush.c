// SPDX-License-Identifier: GPL-2.0
#include "engine.h"
#include "flush.h"
#include "qp.h"
#include "qp_state.h"

#define ROUND_WQES	1024

/*
 * Both return true once their queue is empty. A full kernel CQ stops them until
 * it has room, as a drain waits for every flush. A full user CQ loses entries.
 */

static bool flush_sends(struct rxe_qp *qp, int *budget)
{
	struct rxe_swqe *wqe;

	while ((wqe = rxe_sq_fetch(qp, qp->sq.wqes.head))) {
		bool culprit = wqe == qp->req.culprit;
		struct ib_wc wc = {
			.wr_id = wqe->wr_id,
			.opcode = wqe->op->wc_opcode,
			.status = culprit ? wqe->status : IB_WC_WR_FLUSH_ERR,
		};

		if (--*budget < 0)
			return false;
		if (!rxe_cq_push(qp, &wc, RXE_CQE_SEND)) {
			rxe_qp_abort(qp);
			if (!qp->user)
				return false;
			rxe_sq_retire(&qp->sq, true);
		}
		if (culprit)
			qp->req.culprit = NULL;
	}
	return true;
}

/* An SRQ keeps its buffers, all but one that a message had begun to use. */
static bool flush_receives(struct rxe_qp *qp, int *budget)
{
	struct rxe_responder *resp = &qp->resp;

	while (qp->srq ? resp->holds_wqe : rxe_responder_take_wqe(qp)) {
		struct ib_wc wc = {
			.wr_id = resp->wqe->wr_id,
			.opcode = IB_WC_RECV,
			.status = resp->wqe_error ?: IB_WC_WR_FLUSH_ERR,
		};

		if (--*budget < 0 || (!rxe_cq_push(qp, &wc, 0) && !qp->user))
			return false;
		resp->holds_wqe = false;
		resp->wqe_error = IB_WC_SUCCESS;
	}
	return true;
}

/* librxe posts receives without telling us, so keep looking, less and less often. */
static void look_again(struct rxe_qp *qp, bool found_some)
{
	if (timer_pending(&qp->timer) && !found_some && qp->flush_interval)
		return;

	qp->flush_interval = found_some ? 1 : min(qp->flush_interval * 2 + 1, HZ / 2);
	rxe_engine_wake_at(qp, jiffies + qp->flush_interval);
}

bool rxe_flush(struct rxe_qp *qp)
{
	int budget = ROUND_WQES;

	if (!rxe_qp_flushes_sends(qp))
		return false;

	/* The completion that explains the failure comes first. */
	if (qp->state == IB_QPS_ERR && qp->resp.wqe_error)
		flush_receives(qp, &budget);
	flush_sends(qp, &budget);
	if (qp->state != IB_QPS_ERR)
		return budget < 0;

	if (flush_receives(qp, &budget) && qp->last_wqe_due) {
		qp->last_wqe_due = false;
		/* No flush follows an SRQ's receives, to bring out those that a fault hides. */
		scoped_guard(spinlock_irqsave, &qp->recv.cq->lock)
			rxe_cq_reveal(qp->recv.cq);
		rxe_events_raise(&qp->events, IB_EVENT_QP_LAST_WQE_REACHED);
	}
	if (qp->user && !qp->srq)
		look_again(qp, budget != ROUND_WQES);
	return budget < 0;
}

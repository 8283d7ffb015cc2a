// SPDX-License-Identifier: GPL-2.0
#include "engine.h"
#include "fault_work.h"
#include "qp.h"

/* A user's WQEs in flight. Enough for the deepest READ queue that verbs can ask for. */
#define USER_IN_FLIGHT	255U

/* Writes what it granted back to @cap, which has passed the caps. */
int rxe_sq_create(struct rxe_qp *qp, struct ib_qp_cap *cap, struct ib_udata *udata)
{
	const struct rxe_caps *caps = &qp->dev->caps;
	struct rxe_sq *sq = &qp->sq;
	/* librxe writes one SGE without checking that there is room. */
	u32 room = max_t(u32, max(cap->max_send_sge, 1U) * sizeof(struct ib_sge),
			 cap->max_inline_data);
	int err;

	/* Like stock rxe, pow2 lets SGEs and inline data use each other's room. */
	if (caps->queue_rounding == RXE_ROUND_POW2) {
		cap->max_inline_data = max_t(u32, cap->max_inline_data,
					     min_t(u32, room, caps->max_inline_data));
		cap->max_send_sge = max_t(u32, cap->max_send_sge,
					  min_t(u32, room / sizeof(struct ib_sge),
						caps->max_send_sge));
	}
	cap->max_send_wr = rxe_grant_depth(qp->dev, cap->max_send_wr);

	sq->depth = cap->max_send_wr;
	sq->max_sge = cap->max_send_sge;
	sq->max_inline = cap->max_inline_data;
	sq->hold_until_polled = caps->sq_release == RXE_RELEASE_ON_POLL &&
				qp->type != IB_QPT_GSI;

	if (udata) {
		err = rxe_ring_create(&sq->user, sq->depth, sizeof(struct rxe_send_wqe) + room,
				      udata);
		if (err)
			return err;
		rxe_ring_release(&sq->user, 0);
	}
	if (qp->integrity)
		room = max_t(u32, room, ALIGN(sizeof(struct ib_sig_attrs), sizeof(u64)));
	return rxe_ring_create(&sq->wqes, udata ? min(sq->depth, USER_IN_FLIGHT) : sq->depth,
			       sizeof(struct rxe_swqe) + room, NULL);
}

void rxe_sq_destroy(struct rxe_sq *sq)
{
	rxe_ring_destroy(&sq->user);
	rxe_ring_destroy(&sq->wqes);
}

static void note_level(struct rxe_qp *qp, u32 level)
{
	rxe_mark_raise(&qp->sq.high_water, qp->type == IB_QPT_GSI ? NULL : &qp->dev->marks.sq,
		       min(level, qp->sq.depth));
}

/* The WQE at @index, which is at most one past the last fetched, or NULL if there is none. */
struct rxe_swqe *rxe_sq_fetch(struct rxe_qp *qp, u32 index)
{
	struct rxe_sq *sq = &qp->sq;
	struct rxe_swqe *wqe = rxe_sq_wqe(sq, index);
	const struct rxe_send_wqe *shared;
	u32 ready;

	lockdep_assert_held(&qp->lock);
	if (index - sq->wqes.head < rxe_ring_ready(&sq->wqes))
		return wqe;
	if (!qp->user || rxe_ring_filled(&sq->wqes) >= sq->wqes.depth)
		return NULL;

	ready = rxe_ring_ready(&sq->user);
	if (!ready)
		return NULL;

	note_level(qp, sq->user.head + ready - sq->released);
	shared = rxe_ring_slot(&sq->user, sq->user.head);
	if (rxe_qp_flushes_sends(qp))
		rxe_wqe_blank(wqe, READ_ONCE(shared->wr.wr_id), READ_ONCE(shared->wr.opcode));
	else
		rxe_wqe_from_user(qp, wqe, shared);
	rxe_ring_consume(&sq->user, 1);
	rxe_ring_produce(&sq->wqes, 1);
	return wqe;
}

/*
 * Drops the oldest WQE. This comes before its completion shows, or a prompt
 * repost would find the queue full. We cannot see a user's poll in time, so
 * there the completion itself frees the slots.
 */
void rxe_sq_retire(struct rxe_sq *sq, bool with_completion)
{
	rxe_ring_consume(&sq->wqes, 1);
	if (!sq->hold_until_polled || (with_completion && sq->user.shared)) {
		WRITE_ONCE(sq->released, sq->wqes.head);
		rxe_ring_release(&sq->user, sq->released);
	}
}

void rxe_sq_discard(struct rxe_sq *sq)
{
	guard(spinlock_irqsave)(&sq->post_lock);
	if (sq->user.shared) {
		rxe_ring_discard(&sq->user);
		sq->wqes.tail = sq->user.head;
	}
	rxe_ring_discard(&sq->wqes);
	WRITE_ONCE(sq->released, sq->wqes.head);
}

static bool has_room(struct rxe_qp *qp, const struct ib_send_wr *wr, bool flushing)
{
	struct rxe_subject who = rxe_qp_subject(qp, RXE_BLAME_CALLER);
	struct rxe_sq *sq = &qp->sq;
	u32 unfinished = rxe_ring_filled(&sq->wqes);

	/* A drain's post is empty, and may take the ring's spare slot. */
	if (flushing && !wr->num_sge && wr->opcode == IB_WR_RDMA_WRITE)
		return unfinished <= sq->wqes.mask;

	if (unfinished >= sq->depth) {
		rxe_report_full(&who, RXE_CAP_max_qp_wr, "send queue", sq->depth);
		return false;
	}
	if (!sq->hold_until_polled || sq->wqes.tail - READ_ONCE(sq->released) < sq->depth)
		return true;

	rxe_report_full(&who, RXE_CAP_max_qp_wr, "unpolled (sq_release=on_poll) send queue",
			sq->depth);
	return !rxe_is_strict(&who);
}

static bool takes_sends(const struct rxe_qp *qp)
{
	return READ_ONCE(qp->state) >= IB_QPS_RTS;
}

static int post_one(struct rxe_qp *qp, const struct ib_send_wr *wr)
{
	bool flushing = READ_ONCE(qp->state) == IB_QPS_ERR;
	struct rxe_sq *sq = &qp->sq;
	struct rxe_swqe *wqe = rxe_sq_wqe(sq, sq->wqes.tail);

	if (!takes_sends(qp))
		return -EINVAL;
	if (!has_room(qp, wr, flushing))
		return -ENOMEM;

	if (flushing) {
		rxe_wqe_blank(wqe, wr->wr_id, wr->opcode);
	} else {
		struct rxe_subject who = rxe_qp_subject(qp, RXE_BLAME_CALLER);
		int err = rxe_fault_verb(&who, RXE_POST_SEND, qp->qpn);

		if (err)
			return err;
		rxe_wqe_from_kernel(qp, wqe, wr);
		if (wqe->status != IB_WC_SUCCESS)
			return -EINVAL;
	}
	note_level(qp, sq->wqes.tail + 1 - READ_ONCE(sq->released));
	rxe_ring_produce(&sq->wqes, 1);
	return 0;
}

/* librxe has queued the WQEs already. If we refuse them, they must not go out later. */
static int user_doorbell(struct rxe_qp *qp)
{
	int err = 0;

	if (!takes_sends(qp)) {
		rxe_engine_lock(qp);
		if (!takes_sends(qp)) {
			rxe_sq_discard(&qp->sq);
			err = -EINVAL;
		}
		rxe_engine_unlock(qp);
	}
	rxe_burst_doorbell(qp);
	return err;
}

int rxe_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct rxe_qp *qp = to_rxe_qp(ibqp);
	int err = 0;

	if (qp->user && !wr)
		return user_doorbell(qp);

	scoped_guard(spinlock_irqsave, &qp->sq.post_lock) {
		for (; wr; wr = wr->next) {
			err = qp->user ? -EINVAL : post_one(qp, wr);
			if (err) {
				*bad = wr;
				break;
			}
		}
	}
	rxe_engine_wake(qp);
	return err;
}

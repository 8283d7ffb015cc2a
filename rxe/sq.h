/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The send queue. The transport works on a private ring of WQEs. A kernel
 * consumer posts straight into it; a user's WQEs are copied in as they are
 * reached, and keep their indices.
 */
#ifndef RXE_SQ_H
#define RXE_SQ_H

#include "ring.h"
#include "wqe.h"

struct rxe_sq {
	spinlock_t post_lock;	/* guards the producer's end, for a kernel consumer */
	struct rxe_ring wqes;
	struct rxe_ring user;
	u32 depth;
	u32 max_sge;
	u32 max_inline;
	u32 released;		/* the consumer may reuse the slots before this */
	u32 high_water;
	bool hold_until_polled;
};

int rxe_sq_create(struct rxe_qp *qp, struct ib_qp_cap *cap, struct ib_udata *udata);
void rxe_sq_destroy(struct rxe_sq *sq);
int rxe_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad);

/* Under the QP's lock. */
struct rxe_swqe *rxe_sq_fetch(struct rxe_qp *qp, u32 index);
void rxe_sq_retire(struct rxe_sq *sq, bool with_completion);
void rxe_sq_discard(struct rxe_sq *sq);

static inline struct rxe_swqe *rxe_sq_wqe(const struct rxe_sq *sq, u32 index)
{
	return rxe_ring_slot(&sq->wqes, index);
}

#endif

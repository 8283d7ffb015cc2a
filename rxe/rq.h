/* SPDX-License-Identifier: GPL-2.0 */
/* A receive queue: a QP's own, or the body of an SRQ. Post and take work in any context. */
#ifndef RXE_RQ_H
#define RXE_RQ_H

#include "limits.h"
#include "ring.h"

/* A private copy of the receive that a responder is using. */
struct rxe_rwqe {
	u64 wr_id;
	u32 length;
	struct ib_sge sge[];
};

struct rxe_rq {
	spinlock_t lock;	/* guards both ends of the ring, and the mark */
	struct rxe_ring ring;
	u32 max_sge;
	u32 high_water;
	atomic_t *device_mark;	/* NULL if it does not count */
	bool is_srq;
};

int rxe_rq_create(struct rxe_ring *ring, u32 depth, u32 max_sge, struct ib_udata *udata);
int rxe_rq_post(struct rxe_rq *rq, const struct rxe_subject *who, bool flushing,
		const struct ib_recv_wr *wr, const struct ib_recv_wr **bad);
/* Under the lock. Returns how many there were, so 0 if it took none. */
u32 rxe_rq_take(struct rxe_rq *rq, struct rxe_rwqe *wqe);

#endif

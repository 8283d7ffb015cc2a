/* SPDX-License-Identifier: GPL-2.0 */
/* Shared receive queues. */
#ifndef RXE_SRQ_H
#define RXE_SRQ_H

#include "events.h"
#include "rq.h"

struct rxe_srq {
	struct ib_srq ib;
	struct rxe_rq rq;
	struct rxe_events events;
	u32 id;
	u32 failed;	/* and its QPs have yet to be failed */
	/* Guarded by the RQ's lock. */
	u32 limit;	/* 0 unless armed */
	u32 drained;	/* INT_MAX less the low-water mark; 0 before the first receive */
};

static inline struct rxe_srq *to_rxe_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct rxe_srq, ib);
}

/* Any context. */
bool rxe_srq_take(struct rxe_srq *srq, struct rxe_rwqe *wqe);
void rxe_srq_fail(struct rxe_srq *srq);

extern const struct ib_device_ops rxe_srq_ops;

#endif

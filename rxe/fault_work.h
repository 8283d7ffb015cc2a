/* SPDX-License-Identifier: GPL-2.0 */
/* What faults do to verbs and work requests, and the events that those can set off. */
#ifndef RXE_FAULT_WORK_H
#define RXE_FAULT_WORK_H

#include "fault.h"
#include "limits.h"

struct rxe_qp;
struct rxe_swqe;

/* The WQE that is next to start has met its faults, and waits. */
struct rxe_stall {
	u32 fault;	/* 0 if it does not */
	ktime_t until;
};

/* Any context. Returns 0, or the error that the verb must fail with. */
static inline int rxe_fault_verb(const struct rxe_subject *who, enum rxe_verb verb, u32 qpn)
{
	struct rxe_occasion occasion = { .qpn = qpn, .verb = verb };
	struct rxe_hit hit;

	if (!rxe_faults_armed(who->dev, BIT(RXE_FAULT_fail)) || who->blame == RXE_BLAME_NOBODY)
		return 0;
	return __rxe_fault_fires(who->dev, RXE_FAULT_fail, &occasion, &hit) ? -hit.code : 0;
}

/* Under the QP's lock. Returns false if the WQE must not start now. */
bool rxe_fault_request(struct rxe_qp *qp, struct rxe_swqe *wqe);
/* Under the QP's lock, for a message that needs a receive. Takes it, and returns a syndrome. */
u8 rxe_fault_claim(struct rxe_qp *qp);
/* Any context. For how many microseconds to hide a completion, or 0. */
u32 rxe_fault_completion(struct rxe_qp *qp, const struct ib_wc *wc);
/* Sleeps. For a fault that rxe_fault_is_immediate(), on a registered device. */
void rxe_fault_fire_now(struct rxe_dev *dev, enum rxe_fault_kind kind, u32 id);

#endif

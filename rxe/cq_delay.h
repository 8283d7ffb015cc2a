/* SPDX-License-Identifier: GPL-2.0 */
/* Completions that a fault hides for a while. They lie just past the tail of the CQ's ring. */
#ifndef RXE_CQ_DELAY_H
#define RXE_CQ_DELAY_H

#include <linux/hrtimer.h>

struct rxe_cq;

struct rxe_cq_delay {
	struct hrtimer timer;
	ktime_t until;
	u32 hidden;
	bool solicited;		/* one of them is */
};

void rxe_cq_delay_init(struct rxe_cq_delay *delay);

/* Under the CQ's lock. An entry that follows hidden ones is shown with them. */
void rxe_cq_hide(struct rxe_cq *cq, u32 us, bool solicited);
void rxe_cq_reveal(struct rxe_cq *cq);

#endif

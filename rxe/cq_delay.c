// SPDX-License-Identifier: GPL-2.0
#include "cq.h"

void rxe_cq_hide(struct rxe_cq *cq, u32 us, bool solicited)
{
	lockdep_assert_held(&cq->lock);
	cq->delay.solicited |= solicited;
	if (!cq->delay.hidden++)
		hrtimer_start(&cq->delay.timer, (u64)us * NSEC_PER_USEC, HRTIMER_MODE_REL);
}

void rxe_cq_reveal(struct rxe_cq *cq)
{
	lockdep_assert_held(&cq->lock);
	for (; cq->delay.hidden; cq->delay.hidden--) {
		rxe_ring_produce(&cq->ring, 1);
		rxe_notify(cq, cq->delay.solicited);
	}
	cq->delay.solicited = false;
}

static enum hrtimer_restart delay_over(struct hrtimer *timer)
{
	struct rxe_cq *cq = container_of(timer, struct rxe_cq, delay.timer);

	guard(spinlock_irqsave)(&cq->lock);
	/* If it is queued again, a new delay began while we waited for the lock. */
	if (!hrtimer_is_queued(timer))
		rxe_cq_reveal(cq);
	return HRTIMER_NORESTART;
}

void rxe_cq_delay_init(struct rxe_cq_delay *delay)
{
	hrtimer_setup(&delay->timer, delay_over, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}

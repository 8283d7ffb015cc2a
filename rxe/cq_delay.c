// SPDX-License-Identifier: GPL-2.0
#include "cq.h"
#include "fault.h"

static void look_in(struct rxe_cq *cq, ktime_t left)
{
	hrtimer_start(&cq->delay.timer, min_t(ktime_t, left, RXE_FAULT_POLL), HRTIMER_MODE_REL);
}

void rxe_cq_hide(struct rxe_cq *cq, u32 us, bool solicited)
{
	lockdep_assert_held(&cq->lock);
	cq->delay.solicited |= solicited;
	if (cq->delay.hidden++)
		return;

	cq->delay.until = ktime_add_us(ktime_get(), us);
	look_in(cq, (u64)us * NSEC_PER_USEC);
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

static enum hrtimer_restart look(struct hrtimer *timer)
{
	struct rxe_cq *cq = container_of(timer, struct rxe_cq, delay.timer);
	struct rxe_dev *dev = to_rxe_dev(cq->ib.device);
	ktime_t left;

	guard(spinlock_irqsave)(&cq->lock);
	left = ktime_sub(cq->delay.until, ktime_get());
	if (left <= 0 || rxe_faults_rest(dev) || !rxe_faults_armed(dev, BIT(RXE_FAULT_slow)))
		rxe_cq_reveal(cq);
	else if (cq->delay.hidden)
		look_in(cq, left);
	return HRTIMER_NORESTART;
}

void rxe_cq_delay_init(struct rxe_cq_delay *delay)
{
	hrtimer_setup(&delay->timer, look, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}

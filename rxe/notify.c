// SPDX-License-Identifier: GPL-2.0
#include "compat.h"
#include "cq.h"

/* Like an interrupt, the handler runs in a softirq on the vector's CPU. */
static void fire(struct rxe_notify *notify)
{
	notify->arming = RXE_UNARMED;
	notify->held = 0;
	queue_work_on(cpu_online(notify->cpu) ? notify->cpu : WORK_CPU_UNBOUND, system_bh_wq,
		      &notify->work);
}

/* As on adapters, a count or a period of 0 turns moderation off. */
void rxe_notify(struct rxe_cq *cq, bool solicited)
{
	struct rxe_notify *notify = &cq->notify;

	lockdep_assert_held(&cq->lock);
	if (!notify->held && notify->arming < (solicited ? RXE_ARMED_SOLICITED : RXE_ARMED))
		return;

	if (++notify->held >= notify->count || !notify->period) {
		if (notify->held > 1)
			hrtimer_try_to_cancel(&notify->timer);
		fire(notify);
	} else if (notify->held == 1) {
		hrtimer_start(&notify->timer, (u64)notify->period * NSEC_PER_USEC,
			      HRTIMER_MODE_REL);
	}
}

static enum hrtimer_restart period_over(struct hrtimer *timer)
{
	struct rxe_cq *cq = container_of(timer, struct rxe_cq, notify.timer);

	guard(spinlock_irqsave)(&cq->lock);
	/* If it is queued again, a new period began while we waited for the lock. */
	if (cq->notify.held && !hrtimer_is_queued(timer))
		fire(&cq->notify);
	return HRTIMER_NORESTART;
}

static void call_handler(struct work_struct *work)
{
	struct rxe_cq *cq = container_of(work, struct rxe_cq, notify.work);

	guard(rxe_softirq)();
	if (cq->ib.comp_handler)
		cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
}

void rxe_notify_init(struct rxe_notify *notify, u32 vector)
{
	notify->cpu = cpumask_local_spread(vector, NUMA_NO_NODE);
	INIT_WORK(&notify->work, call_handler);
	hrtimer_setup(&notify->timer, period_over, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
}

/* Where the core gives no notice of a CQ's end, no handler may outlast the QP that caused it. */
void rxe_notify_fence(struct rxe_cq *cq)
{
	if (__is_defined(RXE_HAVE_PRE_DESTROY_CQ))
		return;

	scoped_guard(spinlock_irqsave, &cq->lock)
		if (cq->notify.held)
			fire(&cq->notify);
	flush_work(&cq->notify.work);
}

/* The core cancels its polling work next, which a late handler would queue again. */
int rxe_notify_stop(struct ib_cq *ibcq)
{
	struct rxe_notify *notify = &to_rxe_cq(ibcq)->notify;

	hrtimer_cancel(&notify->timer);
	cancel_work_sync(&notify->work);
	return 0;
}

static int rxe_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct rxe_cq *cq = to_rxe_cq(ibcq);

	guard(spinlock_irqsave)(&cq->lock);
	cq->notify.arming = max(cq->notify.arming, solicited ? RXE_ARMED_SOLICITED : RXE_ARMED);
	return flags & IB_CQ_REPORT_MISSED_EVENTS && rxe_ring_filled(&cq->ring);
}

static int check_moderation(const struct rxe_subject *who, u16 count, u16 period)
{
	const struct rxe_caps *caps = &who->dev->caps;
	enum rxe_cap needed = caps->max_cq_moderation_count ? RXE_CAP_max_cq_moderation_period :
							      RXE_CAP_max_cq_moderation_count;

	if (!caps->value[needed])
		return rxe_lacks(who, needed, "moderation") ? -EOPNOTSUPP : 0;
	if (rxe_exceeds(who, RXE_CAP_max_cq_moderation_count, "moderation", count) ||
	    rxe_exceeds(who, RXE_CAP_max_cq_moderation_period, "moderation", period))
		return -EINVAL;
	return 0;
}

/* An event that is being held keeps the period that it began with. */
static int rxe_modify_cq(struct ib_cq *ibcq, u16 count, u16 period)
{
	struct rxe_cq *cq = to_rxe_cq(ibcq);
	struct rxe_subject who = rxe_verb(ibcq->device, "cq", cq->id, cq->user);
	int err;

	if (cq->exempt)
		who.blame = RXE_BLAME_NOBODY;
	err = check_moderation(&who, count, period);
	if (err)
		return err;

	guard(spinlock_irqsave)(&cq->lock);
	WRITE_ONCE(cq->notify.count, count);
	WRITE_ONCE(cq->notify.period, period);
	return 0;
}

const struct ib_device_ops rxe_notify_ops = {
	.modify_cq = rxe_modify_cq,
	RXE_OP_PRE_DESTROY_CQ(rxe_notify_stop),
	.req_notify_cq = rxe_req_notify_cq,
};

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that posts small messages faster than they can leave one by one
 * gets them gathered into trains. That is a bet that more are coming, so a
 * timer bounds the wait, and a QP that loses the bet takes it less often.
 */
#ifndef RXE_BURST_H
#define RXE_BURST_H

#include <linux/hrtimer.h>

/* The longest message that can be part of a burst. */
#define RXE_BURST_MESSAGE	512

struct rxe_qp;

struct rxe_burst {
	struct hrtimer timer;
	bool broken;		/* by a round, which sets it without the lock */

	/* Guarded by sq.post_lock. */
	bool gathering;
	u8 held;		/* doorbells that no round has answered */
	u8 size;		/* the most to hold */
	u16 streak;		/* doorbells since the last bet */
	u16 patience;		/* the streak at which to bet again */
	u32 wait;		/* in ns */
	u64 last_sent;
};

void rxe_burst_init(struct rxe_burst *burst);
/* Process context. The doorbell of a post to the send queue. */
void rxe_burst_doorbell(struct rxe_qp *qp);

/* In a round: this traffic is not a one-way stream of small messages. */
static inline void rxe_burst_break(struct rxe_burst *burst)
{
	WRITE_ONCE(burst->broken, true);
}

#endif

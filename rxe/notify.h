/* SPDX-License-Identifier: GPL-2.0 */
/* When a CQ calls its completion handler: arming and moderation. */
#ifndef RXE_NOTIFY_H
#define RXE_NOTIFY_H

#include <linux/hrtimer.h>
#include <rdma/ib_verbs.h>

struct rxe_cq;

enum rxe_arming { RXE_UNARMED, RXE_ARMED_SOLICITED, RXE_ARMED };

/* Guarded by the CQ's lock. */
struct rxe_notify {
	struct work_struct work;	/* calls the handler */
	struct hrtimer timer;		/* ends the period */
	int cpu;			/* of the completion vector */
	enum rxe_arming arming;
	u16 held;			/* entries since the event became due */
	u16 count;
	u16 period;			/* in microseconds */
};

void rxe_notify_init(struct rxe_notify *notify, u32 vector);
/* These sleep: the first after a QP has left the CQ, the second once all have. */
void rxe_notify_fence(struct rxe_cq *cq);
int rxe_notify_stop(struct ib_cq *ibcq);
/* Under the CQ's lock, for each new entry. */
void rxe_notify(struct rxe_cq *cq, bool solicited);

extern const struct ib_device_ops rxe_notify_ops;

#endif

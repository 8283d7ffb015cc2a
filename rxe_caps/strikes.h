/* SPDX-License-Identifier: GPL-2.0 */
/* The faults that take a whole device: its port down, a fatal error, an unplug. */
#ifndef RXE_CAPS_STRIKES_H
#define RXE_CAPS_STRIKES_H

#include <linux/workqueue.h>

struct rxe_link;

struct rxe_strikes {
	struct work_struct work;	/* holds the link while it is queued or running */
	unsigned long pending;		/* a bit for each enum rxe_fault_kind */

	struct delayed_work port;	/* holds nothing */
	/* Guarded by the lock of the link's faults. */
	u32 port_fault;
	unsigned long port_up_at;	/* in jiffies, if @port_timed */
	bool port_timed;
};

int rxe_strikes_init(void);
void rxe_strikes_exit(void);

void rxe_strikes_start(struct rxe_link *link);
/* Sleeps. For a link that nothing refers to. */
void rxe_strikes_stop(struct rxe_strikes *strikes);
/* After a fault was cleared. */
void rxe_strikes_review(struct rxe_strikes *strikes);

#endif

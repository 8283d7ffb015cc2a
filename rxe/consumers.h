/* SPDX-License-Identifier: GPL-2.0 */
/* What each module or program has posted on a device. */
#ifndef RXE_CONSUMERS_H
#define RXE_CONSUMERS_H

#include <linux/mutex.h>

#include "counters.h"

struct rxe_qp;
struct rxe_swqe;

struct rxe_consumers {
	struct mutex lock;	/* guards the rest */
	u32 count;
	struct {
		char name[32];
		bool user;
	} slot[RXE_CONSUMERS];
};

/* These sleep. */
u8 rxe_consumer_slot(struct rxe_consumers *consumers, const char *owner, bool user);
int rxe_consumers_show(struct rxe_dev *dev, char *page);

/* Any context. */
void rxe_count_post(struct rxe_qp *qp, const struct rxe_swqe *wqe);

#endif

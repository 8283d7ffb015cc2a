/* SPDX-License-Identifier: GPL-2.0 */
/* Memory for outgoing packets. With softirqs off. */
#ifndef RXE_FRAG_H
#define RXE_FRAG_H

#include <linux/mm_types.h>

/* Room for one packet in a row, at page_address(@page) + @offset. */
struct rxe_frag {
	struct page *page;
	unsigned int offset;
};

/* The room is ours until the next call on this CPU; take a page reference to keep it. */
bool rxe_frag_take(struct rxe_frag *frag, unsigned int size);
void rxe_frags_exit(void);

#endif

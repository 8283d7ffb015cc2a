// SPDX-License-Identifier: GPL-2.0
#include "consumers.h"
#include "qp.h"

#define POST_NAME(name)	#name,

static const char *const post_names[] = { RXE_POSTS(POST_NAME) };

/* Processes of one name share a slot, so the id that ends an owner's name is dropped. */
u8 rxe_consumer_slot(struct rxe_consumers *consumers, const char *owner, bool user)
{
	char name[sizeof(consumers->slot[0].name)];
	u32 i;

	strscpy(name, owner);
	if (user)
		*strrchr(name, '[') = '\0';

	guard(mutex)(&consumers->lock);
	for (i = 0; i < consumers->count; i++)
		if (consumers->slot[i].user == user && !strcmp(consumers->slot[i].name, name))
			return i;

	if (i < RXE_CONSUMERS)
		consumers->count++;
	else
		i--;
	strscpy(consumers->slot[i].name, i < RXE_CONSUMERS - 1 ? name : "(others)");
	consumers->slot[i].user = user;
	return i;
}

int rxe_consumers_show(struct rxe_dev *dev, char *page)
{
	struct rxe_consumers *consumers = &dev->consumers;
	char line[sizeof(consumers->slot[0]) + ARRAY_SIZE(post_names) * 40];
	int size = 0;

	guard(mutex)(&consumers->lock);
	for (u32 i = 0; i < consumers->count; i++) {
		size_t first = offsetof(struct rxe_stats, posts) + i * sizeof(struct rxe_posts);
		int used = 0;

		for (int n = 0; n < ARRAY_SIZE(post_names); n++)
			used += scnprintf(line + used, sizeof(line) - used, " %s=%llu",
					  post_names[n],
					  rxe_stats_total(dev, first + n * sizeof(u64)));
		size += scnprintf(page + size, PAGE_SIZE - size, "%s%s name=%s\n",
				  consumers->slot[i].user ? "process" : "kernel", line,
				  consumers->slot[i].name);
	}
	return size;
}

/* A kernel consumer has its PD's DMA key, and otherwise only what it registered. */
static u32 through_fast_mr(const struct rxe_qp *qp, const struct rxe_swqe *wqe)
{
	return !qp->user && wqe->num_sge && wqe->sge[0].lkey != qp->scope.pd->local_dma_lkey;
}

#define count_own(qp, name, n)	rxe_count_add((qp)->dev, posts[(qp)->consumer].name, n)

void rxe_count_post(struct rxe_qp *qp, const struct rxe_swqe *wqe)
{
	struct rxe_dev *dev = qp->dev;

	if (wqe->op->traits & RXE_SEND) {
		rxe_count(dev, wr_send);
		if (qp->type != IB_QPT_GSI)
			count_own(qp, send, 1);
	} else if (wqe->op->traits & RXE_WRITE) {
		rxe_count(dev, wr_write);
		count_own(qp, write, 1);
		count_own(qp, write_sges, wqe->num_sge);
		count_own(qp, write_mr, through_fast_mr(qp, wqe));
	} else if (rxe_wqe_is_read(wqe)) {
		u32 invalidates = wqe->opcode == IB_WR_RDMA_READ_WITH_INV;

		rxe_count(dev, wr_read);
		rxe_count_add(dev, wr_read_inv, invalidates);
		rxe_count_add(dev, wr_read_sges, wqe->num_sge);
		rxe_sample(dev, RXE_READ_SGES, wqe->num_sge);
		count_own(qp, read, 1);
		count_own(qp, read_inv, invalidates);
		count_own(qp, read_sges, wqe->num_sge);
		count_own(qp, read_mr, through_fast_mr(qp, wqe));
	} else if (wqe->opcode == IB_WR_REG_MR) {
		rxe_count(dev, wr_reg_mr);
		count_own(qp, reg_mr, 1);
	} else if (wqe->opcode == IB_WR_REG_MR_INTEGRITY) {
		rxe_count(dev, wr_reg_mr);
		count_own(qp, reg_mr_integrity, 1);
	} else if (wqe->opcode == IB_WR_LOCAL_INV) {
		rxe_count(dev, wr_local_inv);
		count_own(qp, local_inv, 1);
	}
}

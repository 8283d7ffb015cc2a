/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What iw_cm holds in place of a QP. It keeps that until a worker of its own
 * has seen the connection close, and the core frees a QP as soon as it is
 * destroyed. Waiting for that worker would deadlock a ULP that destroys a QP
 * in its event handler.
 */
#ifndef RXE_IWARP_PROXY_H
#define RXE_IWARP_PROXY_H

#include <rdma/ib_verbs.h>

struct rxe_qp;

struct rxe_proxies {
	spinlock_t lock;	/* guards the rest */
	struct list_head retired;
	u32 retired_count;
	u32 live;
	wait_queue_head_t none_live;
};

/* These sleep. */
void rxe_proxies_init(struct rxe_proxies *proxies);
void rxe_proxies_destroy(struct rxe_proxies *proxies);
int rxe_proxy_create(struct rxe_qp *qp);

/* Any context. */
void rxe_proxy_put(struct ib_qp *proxy);

extern const struct ib_device_ops rxe_proxy_ops;

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* UD multicast. */
#ifndef RXE_MCAST_H
#define RXE_MCAST_H

#include <linux/skbuff.h>
#include <rdma/ib_verbs.h>

struct rxe_dev;
struct rxe_qp;

/* Under RCU, with softirqs off. Gives each member a clone, and leaves @skb alone. */
void rxe_mcast_deliver(struct rxe_dev *dev, const struct in6_addr *group, struct sk_buff *skb);
/* Sleeps. */
void rxe_mcast_leave_all(struct rxe_qp *qp);

extern const struct ib_device_ops rxe_mcast_ops;

#endif

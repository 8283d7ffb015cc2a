/* SPDX-License-Identifier: GPL-2.0 */
/* The one port, whose state and MTU follow the netdev. */
#ifndef RXE_PORT_H
#define RXE_PORT_H

#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

/* What stock rxe sets aside for headers, so that both pick the same MTU. */
#define RXE_MTU_OVERHEAD	80
#define RXE_MIN_NETDEV_MTU	(256 + RXE_MTU_OVERHEAD)

struct rxe_dev;

int rxe_ports_init(void);
void rxe_ports_exit(void);
void rxe_port_refresh(struct rxe_dev *dev);
u32 rxe_port_mtu(const struct rxe_dev *dev);

extern const struct ib_device_ops rxe_port_ops;

#endif

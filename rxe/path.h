/* SPDX-License-Identifier: GPL-2.0 */
/* Where packets go: an address vector, and the cached route to it. */
#ifndef RXE_PATH_H
#define RXE_PATH_H

#include <linux/in6.h>
#include <net/dst.h>
#include <rdma/ib_verbs.h>

struct rxe_dev;

/* Compared with memcmp(), so it has no padding. IPv4 addresses are mapped. */
struct rxe_vector {
	struct in6_addr source;
	struct in6_addr dest;
	int ifindex;
	u32 flow_label;
	u32 vlan;	/* of the source; VLAN_N_VID or more if none */
	u8 traffic_class;
	u8 hop_limit;
	bool ipv4;
	bool local;	/* @dest is this device */
};

struct rxe_path {
	struct rxe_vector vector;
	struct dst_entry *route;
	u32 cookie;
	__be16 source_port;
};

/* Any context. */
int rxe_vector_init(struct rxe_vector *vector, struct rxe_dev *dev,
		    const struct rdma_ah_attr *attr);

/* Under the QP's lock. */
void rxe_path_set(struct rxe_path *path, const struct rxe_vector *vector, u32 qpn, u32 dest_qpn);
void rxe_path_forget(struct rxe_path *path);
struct dst_entry *rxe_path_route(struct rxe_path *path, struct net *net);

#endif

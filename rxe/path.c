// SPDX-License-Identifier: GPL-2.0
#include <net/ip6_fib.h>
#include <net/ipv6.h>
#include <net/route.h>
#include <rdma/ib_cache.h>

#include "compat.h"
#include "device.h"
#include "path.h"

static bool device_has_gid(struct rxe_dev *dev, const union ib_gid *gid)
{
	const struct ib_gid_attr *found;

	found = rdma_find_gid_by_port(&dev->ib, gid, IB_GID_TYPE_ROCE_UDP_ENCAP, RXE_PORT, NULL);
	if (IS_ERR(found))
		return false;

	rdma_put_gid_attr(found);
	return true;
}

/* The core has checked the port and the GRH, and resolved the source GID. */
int rxe_vector_init(struct rxe_vector *vector, struct rxe_dev *dev,
		    const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	struct net_device *ndev;
	u16 vlan;

	if (!grh->sgid_attr || rdma_read_gid_l2_fields(grh->sgid_attr, &vlan, NULL))
		return -EINVAL;

	guard(rcu)();
	ndev = rdma_read_gid_attr_ndev_rcu(grh->sgid_attr);
	if (IS_ERR(ndev))
		return PTR_ERR(ndev);
	/* We listen in the namespace of the link's own netdev alone. */
	if (!net_eq(dev_net(ndev), dev_net(dev->ndev)))
		return -ENETUNREACH;

	memcpy(&vector->source, &grh->sgid_attr->gid, sizeof(vector->source));
	memcpy(&vector->dest, &grh->dgid, sizeof(vector->dest));
	vector->ifindex = ndev->ifindex;
	vector->vlan = vlan;
	vector->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	vector->traffic_class = grh->traffic_class;
	vector->hop_limit = grh->hop_limit;
	vector->ipv4 = ipv6_addr_v4mapped(&vector->source);
	vector->local = device_has_gid(dev, &grh->dgid);
	return 0;
}

void rxe_path_forget(struct rxe_path *path)
{
	dst_release(path->route);
	path->route = NULL;
}

void rxe_path_set(struct rxe_path *path, const struct rxe_vector *vector, u32 qpn, u32 dest_qpn)
{
	rxe_path_forget(path);
	path->vector = *vector;
	path->source_port = htons(rdma_get_udp_sport(vector->flow_label, qpn, dest_qpn));
}

static struct dst_entry *route_ipv4(struct rxe_path *path, struct net *net)
{
	struct flowi4 flow = {
		.flowi4_oif = path->vector.ifindex,
		.flowi4_proto = IPPROTO_UDP,
		.saddr = path->vector.source.s6_addr32[3],
		.daddr = path->vector.dest.s6_addr32[3],
		.fl4_sport = path->source_port,
		.fl4_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct rtable *route;

	rxe_flow_set_tos(&flow, path->vector.traffic_class);
	route = ip_route_output_key(net, &flow);
	return IS_ERR(route) ? NULL : &route->dst;
}

static struct dst_entry *route_ipv6(struct rxe_path *path, struct net *net)
{
	struct flowi6 flow = {
		.flowi6_oif = path->vector.ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.saddr = path->vector.source,
		.daddr = path->vector.dest,
		.flowlabel = ip6_make_flowinfo(path->vector.traffic_class,
					       htonl(path->vector.flow_label)),
		.fl6_sport = path->source_port,
		.fl6_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct dst_entry *route;

	/* The default GID is an IPv6 address even on a kernel without IPv6. */
	if (!IS_ENABLED(CONFIG_IPV6) || !ipv6_mod_enabled())
		return NULL;

	route = ip6_dst_lookup_flow(net, NULL, &flow, NULL);
	if (IS_ERR(route))
		return NULL;

	path->cookie = rt6_get_cookie(dst_rt6_info(route));
	return route;
}

/* The path keeps the reference. NULL if there is no route now. */
struct dst_entry *rxe_path_route(struct rxe_path *path, struct net *net)
{
	if (path->route && dst_check(path->route, path->cookie))
		return path->route;

	rxe_path_forget(path);
	if (path->vector.ipv4 == ipv6_addr_v4mapped(&path->vector.dest))
		path->route = path->vector.ipv4 ? route_ipv4(path, net) : route_ipv6(path, net);
	return path->route;
}

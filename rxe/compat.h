/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. Kbuild probes for them. */
#ifndef RXE_COMPAT_H
#define RXE_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>
#include <net/udp_tunnel.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

/* Before the library had vector code, only the crypto API did. */
#define RXE_CRC_THROUGH_SHASH \
	(!__is_defined(RXE_HAVE_CRC32_ARCH) && IS_ENABLED(CONFIG_CRYPTO_CRC32_PCLMUL))

#ifndef RXE_HAVE_DEVICE_WITH_NET
#define ib_alloc_device_with_net(type, member, net) ((void)(net), ib_alloc_device(type, member))
#endif

/* Whether a device can be created in @net. */
static inline bool rxe_net_supported(const struct net *net)
{
	return __is_defined(RXE_HAVE_DEVICE_WITH_NET) || net_eq(net, &init_net);
}

#ifdef RXE_HAVE_DMAH
#define RXE_REG_MR_TAIL		struct ib_dmah *dmah, struct ib_udata *udata
#else
#define RXE_REG_MR_TAIL		struct ib_udata *udata
#endif

#ifdef RXE_HAVE_RESIZE_USER_CQ
#define RXE_CQ_SIZE_T		unsigned int
#else
#define RXE_CQ_SIZE_T		int
#define resize_user_cq		resize_cq
#endif

#ifndef RXE_HAVE_UMEM_GET_VA
#define ib_umem_get_va		ib_umem_get
#endif

#ifndef RXE_HAVE_WQ_PERCPU
#define WQ_PERCPU		0
#endif

#ifdef RXE_HAVE_TUNNEL_TAKES_SK
#define rxe_tunnel_sock(sock)	((sock)->sk)
#else
#define rxe_tunnel_sock(sock)	(sock)
#endif

#ifndef RXE_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

static inline void rxe_flow_set_tos(struct flowi4 *flow, u8 tos)
{
#ifdef RXE_HAVE_FLOWI4_DSCP
	flow->flowi4_dscp = inet_dsfield_to_dscp(tos);
#else
	flow->flowi4_tos = tos & INET_DSCP_MASK;
#endif
}

/* Newer cores report port events, though not on bonds. We do it everywhere. */
#ifdef RXE_HAVE_REPORT_PORT_EVENT
static inline void rxe_ignore_port_event(struct ib_device *ibdev, struct net_device *ndev,
					 unsigned long event)
{
}

static inline void rxe_claim_port_events(struct ib_device *ibdev)
{
	ibdev->ops.report_port_event = rxe_ignore_port_event;
}
#else
static inline void rxe_claim_port_events(struct ib_device *ibdev)
{
}
#endif

#endif

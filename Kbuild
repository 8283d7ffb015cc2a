# SPDX-License-Identifier: GPL-2.0

ifeq ($(CONFIG_RDMA_RXE),y)
$(error CONFIG_RDMA_RXE=y: a built-in rxe cannot be replaced by a module; set it to m or n)
endif

# Distributions backport, so ask the headers and not the version number.
rxe-probe = $(shell grep -qsw '$(2)' $(srctree)/include/$(3) && echo -DRXE_HAVE_$(1))

rxe-features := \
	$(call rxe-probe,CRC32_ARCH,crc32_optimizations,linux/crc32.h) \
	$(call rxe-probe,DEVICE_WITH_NET,ib_alloc_device_with_net,rdma/ib_verbs.h) \
	$(call rxe-probe,DMAH,ib_dmah,rdma/ib_verbs.h) \
	$(call rxe-probe,FLOWI4_DSCP,flowi4_dscp,net/flow.h) \
	$(call rxe-probe,HRTIMER_SETUP,hrtimer_setup,linux/hrtimer.h) \
	$(call rxe-probe,REPORT_PORT_EVENT,report_port_event,rdma/ib_verbs.h) \
	$(call rxe-probe,RESIZE_USER_CQ,resize_user_cq,rdma/ib_verbs.h) \
	$(call rxe-probe,UMEM_GET_VA,ib_umem_get_va,rdma/ib_umem.h) \
	$(call rxe-probe,WQ_PERCPU,WQ_PERCPU,linux/workqueue.h) \
	$(call rxe-probe,TUNNEL_TAKES_SK,udp_tunnel_sock_release.struct sock,net/udp_tunnel.h)

subdir-ccflags-y := -I$(src) $(rxe-features)

obj-m := rdma_rxe.o

rdma_rxe-y := $(addprefix rxe_caps/, \
	config.o link.o main.o names.o parse.o sysfs.o)

rdma_rxe-y += $(addprefix rxe/, \
	ah.o completer.o counters.o cq.o datagram.o details.o device.o \
	endpoint.o engine.o events.o extents.o flush.o frag.o icrc.o limits.o \
	mcast.o mr.o packet.o path.o pd.o port.o qp.o qp_state.o query.o \
	region.o reply.o requester.o responder.o ring.o rq.o rx.o sq.o srq.o \
	trace.o tx.o wqe.o)

ifeq ($(RXE_CAPS_TESTS),y)
obj-m += tests/vm/kmod/
ifneq ($(CONFIG_KUNIT),)
obj-m += tests/kunit/
endif
endif

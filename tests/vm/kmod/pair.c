// SPDX-License-Identifier: GPL-2.0
/* Two QPs that the RDMA CM connects, as a ULP's are: on any transport, and with any driver. */
#include <linux/delay.h>
#include <rdma/rdma_cm.h>

#include "verbs.h"

#define PATIENCE_MS	30000
#define PATIENCE	msecs_to_jiffies(PATIENCE_MS)
#define READ_DEPTH	8

#define FAILURES	(BIT(RDMA_CM_EVENT_ADDR_ERROR) | BIT(RDMA_CM_EVENT_ROUTE_ERROR) | \
			 BIT(RDMA_CM_EVENT_CONNECT_ERROR) | BIT(RDMA_CM_EVENT_UNREACHABLE) | \
			 BIT(RDMA_CM_EVENT_REJECTED))

struct end {
	struct rdma_cm_id *id;
	unsigned long events;	/* a bit for each kind seen */
};

static DECLARE_WAIT_QUEUE_HEAD(event_wait);

static int note_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct end *end = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST && cmpxchg(&end->id, NULL, id))
		return -EBUSY;
	set_bit(event->event, &end->events);
	wake_up(&event_wait);
	return 0;
}

static int await(struct end *end, enum rdma_cm_event_type event)
{
	if (!wait_event_timeout(event_wait, READ_ONCE(end->events) & (BIT(event) | FAILURES),
				PATIENCE))
		return -ETIMEDOUT;
	return test_bit(event, &end->events) ? 0 : -ECONNREFUSED;
}

static void end_destroy(struct end *end)
{
	if (end && end->id) {
		if (test_bit(RDMA_CM_EVENT_ESTABLISHED, &end->events))
			rdma_disconnect(end->id);
		if (end->id->qp)
			rdma_destroy_qp(end->id);
		rdma_destroy_id(end->id);
	}
	kfree(end);
}

static void destroy_qp(struct object *object)
{
	end_destroy((struct end *)(uintptr_t)object->detail);
}

static int add_object(struct end *end)
{
	return object_add((struct object){ KIND_QP, end->id->device, end->id->qp, (uintptr_t)end,
					   destroy_qp });
}

/* Each argument is a list: the active end's, then the passive end's. */
static int create_qp(struct end *end, const struct field *call, unsigned int side)
{
	struct ib_pd *pd = object_find(KIND_PD, arg_at(call, "pd", side));
	struct ib_cq *cq = object_find(KIND_CQ, arg_at(call, "cq", side));
	struct ib_qp_init_attr init = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap.max_send_wr = arg_at(call, "max_send_wr", side),
		.cap.max_send_sge = arg_at(call, "max_send_sge", side),
		.cap.max_rdma_ctxs = arg_at(call, "max_rdma_ctxs", side),
		.cap.max_recv_wr = 1,
		.cap.max_recv_sge = 1,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
		.create_flags = arg_at(call, "integrity", side) ? IB_QP_CREATE_INTEGRITY_EN : 0,
	};
	int err;

	err = pd && cq ? rdma_create_qp(end->id, pd, &init) : -EBADF;
	if (!err && !side)
		report("reply", { "max_send_wr", init.cap.max_send_wr });
	return err;
}

static struct sockaddr_in address_of(const struct field *call, unsigned int side)
{
	return (struct sockaddr_in){
		.sin_family = AF_INET,
		.sin_addr.s_addr = htonl(arg_at(call, "ip", side)),
	};
}

static int accept(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	int err;

	rdma_lock_handler(id);
	err = rdma_accept(id, param);
	rdma_unlock_handler(id);
	return err;
}

static int handshake(const struct field *call, struct rdma_cm_id *listener, struct end *active,
		     struct end *passive)
{
	struct sockaddr_in from = address_of(call, 0), to = address_of(call, 1);
	struct rdma_conn_param param = {
		.responder_resources = READ_DEPTH,
		.initiator_depth = READ_DEPTH,
		.retry_count = 7,
	};
	struct rdma_cm_id *id;

	id = rdma_create_id(&init_net, note_event, active, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	active->id = id;

	return rdma_bind_addr(listener, (struct sockaddr *)&to) ?:
	       rdma_listen(listener, 1) ?:
	       rdma_resolve_addr(id, (struct sockaddr *)&from,
				 (struct sockaddr *)&listener->route.addr.src_addr, PATIENCE_MS) ?:
	       await(active, RDMA_CM_EVENT_ADDR_RESOLVED) ?:
	       rdma_resolve_route(id, PATIENCE_MS) ?:
	       await(active, RDMA_CM_EVENT_ROUTE_RESOLVED) ?:
	       create_qp(active, call, 0) ?:
	       rdma_connect(id, &param) ?:
	       await(passive, RDMA_CM_EVENT_CONNECT_REQUEST) ?:
	       create_qp(passive, call, 1) ?:
	       accept(passive->id, &param) ?:
	       await(active, RDMA_CM_EVENT_ESTABLISHED) ?:
	       await(passive, RDMA_CM_EVENT_ESTABLISHED);
}

static int connect_ends(const struct field *call, struct end *active, struct end *passive)
{
	struct rdma_cm_id *listener;
	int err;

	listener = rdma_create_id(&init_net, note_event, passive, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(listener))
		return PTR_ERR(listener);
	err = handshake(call, listener, active, passive);
	rdma_destroy_id(listener);
	return err;
}

/* The reply is about the active end's QP. */
static int connect_pair(const struct field *call)
{
	struct end *active = kzalloc(sizeof(*active), GFP_KERNEL);
	struct end *passive = kzalloc(sizeof(*passive), GFP_KERNEL);
	int err = active && passive ? connect_ends(call, active, passive) : -ENOMEM;

	if (err) {
		end_destroy(active);
		end_destroy(passive);
		return err;
	}

	add_object(passive);
	if (!objects_full())
		return add_object(active);
	end_destroy(active);
	return -EMFILE;
}

static void report_completion(struct ib_cq *cq, struct ib_wc *wc)
{
	report("completion", { "address", (uintptr_t)cq }, { "status", wc->status });
}

struct ib_cqe reporting_cqe = { report_completion };

static int post_empty_write(struct ib_qp *qp, struct ib_cqe *cqe)
{
	struct ib_rdma_wr write = {
		.wr = { .wr_cqe = cqe, .opcode = IB_WR_RDMA_WRITE, .send_flags = IB_SEND_SIGNALED },
	};

	return ib_post_send(qp, &write.wr, NULL);
}

static void post_another(struct ib_cq *cq, struct ib_wc *wc)
{
	report_completion(cq, wc);
	WARN_ON(post_empty_write(wc->qp, &reporting_cqe));
	/* The driver flushes it in a worker. */
	for (int ms = 0; ms < PATIENCE_MS; ms++) {
		if (ib_req_notify_cq(cq, IB_CQ_SOLICITED | IB_CQ_REPORT_MISSED_EVENTS))
			break;
		if (in_task())
			usleep_range(1000, 2000);
		else
			mdelay(1);
	}
}

/*
 * Posts a request whose handler posts another. A QP in the error state flushes
 * that one after the core's last poll, and before the core arms the CQ again.
 */
static int post_relay(const struct field *call)
{
	struct ib_qp *qp = object_find(KIND_QP, arg(call, "qp"));
	static struct ib_cqe cqe = { post_another };

	return qp ? post_empty_write(qp, &cqe) : -EBADF;
}

static DECLARE_COMPLETION(burst_entry);

static void count_entry(struct ib_cq *cq, struct ib_wc *wc)
{
	complete(&burst_entry);
}

/* Posts bursts faster than a test could, each once the last has been polled. */
static int post_bursts(const struct field *call)
{
	struct ib_qp *qp = object_find(KIND_QP, arg(call, "qp"));
	unsigned int size = arg(call, "size");
	static struct ib_cqe cqe = { count_entry };
	int err = qp ? 0 : -EBADF;

	reinit_completion(&burst_entry);
	for (unsigned int left = arg(call, "count"); left && !err; left--) {
		for (unsigned int i = 0; i < size && !err; i++)
			err = post_empty_write(qp, &cqe);
		for (unsigned int i = 0; i < size && !err; i++)
			if (!wait_for_completion_timeout(&burst_entry, PATIENCE))
				err = -ETIMEDOUT;
		fsleep(arg(call, "pause_us"));
	}
	return err;
}

const struct verb pair_verbs[] = {
	{ "post_bursts", post_bursts },
	{ "connect_pair", connect_pair },
	{ "post_relay", post_relay },
	{}
};

// SPDX-License-Identifier: GPL-2.0
/* Time a consumer that polls in batches, while another processor keeps its CQ supplied. */
#include <linux/delay.h>
#include <linux/kthread.h>

#include "verbs.h"

#define MAX_BATCH	64
/* A consumer that has emptied its CQ would wait for an event. This stands for that wait. */
#define NAP_US		200

struct stream {
	struct ib_qp *qp;
	u32 depth;
	u32 posted;
	u32 polled;
	struct ib_rdma_wr chain[MAX_BATCH];
	struct ib_wc wcs[MAX_BATCH];
};

static int produce(void *data)
{
	struct stream *stream = data;
	int err = 0;

	while (!kthread_should_stop()) {
		if (err || stream->posted - READ_ONCE(stream->polled) + MAX_BATCH > stream->depth) {
			fsleep(NAP_US);
			continue;
		}
		err = ib_post_send(stream->qp, &stream->chain[0].wr, NULL);
		stream->posted += MAX_BATCH;
	}
	return err;
}

/* The QP is in the error state, so that each request costs the producer little but its entry. */
static int time_polls(const struct field *call)
{
	struct stream *stream __free(kfree) = kzalloc(sizeof(*stream), GFP_KERNEL);
	struct ib_qp *qp = object_find(KIND_QP, arg(call, "qp"));
	u64 polls = 0, end = ktime_get_ns() + arg(call, "ms") * NSEC_PER_MSEC;
	u32 batch = arg(call, "batch"), cpu = arg(call, "producer");
	struct task_struct *producer;
	int most = 0;

	if (!stream || !qp || batch > MAX_BATCH || cpu >= nr_cpu_ids)
		return -EINVAL;

	stream->qp = qp;
	stream->depth = arg(call, "depth");
	for (int i = 0; i < MAX_BATCH; i++) {
		stream->chain[i].wr.opcode = IB_WR_RDMA_WRITE;
		stream->chain[i].wr.next = i + 1 < MAX_BATCH ? &stream->chain[i + 1].wr : NULL;
	}
	producer = kthread_run_on_cpu(produce, stream, cpu, "rxe_producer/%u");
	if (IS_ERR(producer))
		return PTR_ERR(producer);

	for (; ktime_get_ns() < end; polls++) {
		int count = ib_poll_cq(qp->send_cq, batch, stream->wcs);

		most = max(most, count);
		WRITE_ONCE(stream->polled, stream->polled + count);
		if (count < batch)
			fsleep(NAP_US);
	}
	report("reply", { "polls", polls }, { "completions", stream->polled }, { "most", most });
	return kthread_stop(producer);
}

const struct verb stream_verbs[] = {
	{ "time_polls", time_polls },
	{}
};

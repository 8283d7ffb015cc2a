// SPDX-License-Identifier: GPL-2.0
/* The core's READ/WRITE contexts. A post reports the work requests that the core built. */
#include <rdma/rw.h>

#include "verbs.h"

#define PORT		1
#define PI_INTERVAL	512

enum form { FORM_SCATTERLIST, FORM_SIGNATURE, FORM_BVEC };

struct transfer {
	struct rdma_rw_ctx ctx;
	struct ib_qp *qp;
	enum form form;
	enum dma_data_direction dir;
	struct sg_table data, prot;
	struct bio_vec *bvecs;
	struct ib_rdma_wr tail;
};

static int fill_table(struct sg_table *table, const struct field *call, const char *addr,
		      const char *length)
{
	unsigned int count = arg_count(call, addr), i;
	struct scatterlist *sg;
	int err;

	err = count ? sg_alloc_table(table, count, GFP_KERNEL) : 0;
	if (err)
		return err;
	for_each_sgtable_sg(table, sg, i)
		sg_set_buf(sg, (void *)(uintptr_t)arg_at(call, addr, i), arg_at(call, length, i));
	return 0;
}

#ifdef RXE_HAVE_RW_BVEC
static int init_bvec(struct transfer *t, const struct field *call)
{
	struct bvec_iter iter = {};
	struct scatterlist *sg;
	unsigned int i;

	t->bvecs = kcalloc(t->data.nents, sizeof(*t->bvecs), GFP_KERNEL);
	if (!t->bvecs)
		return -ENOMEM;
	for_each_sgtable_sg(&t->data, sg, i) {
		bvec_set_page(&t->bvecs[i], sg_page(sg), sg->length, sg->offset);
		iter.bi_size += sg->length;
	}
	return rdma_rw_ctx_init_bvec(&t->ctx, t->qp, PORT, t->bvecs, t->data.nents, iter,
				     arg(call, "remote_addr"), arg(call, "rkey"), t->dir);
}

static void destroy_bvec(struct transfer *t)
{
	rdma_rw_ctx_destroy_bvec(&t->ctx, t->qp, PORT, t->bvecs, t->data.nents, t->dir);
}
#else
static int init_bvec(struct transfer *t, const struct field *call)
{
	return -ENOPROTOOPT;
}

static void destroy_bvec(struct transfer *t)
{
}
#endif

static int init_signature(struct transfer *t, const struct field *call)
{
	struct ib_sig_attrs attrs = {
		.mem.sig_type = IB_SIG_TYPE_T10_DIF,
		.mem.sig.dif.bg_type = IB_T10DIF_CRC,
		.mem.sig.dif.pi_interval = PI_INTERVAL,
		.wire.sig_type = IB_SIG_TYPE_NONE,
	};

	return rdma_rw_ctx_signature_init(&t->ctx, t->qp, PORT, t->data.sgl, t->data.nents,
					  t->prot.sgl, t->prot.nents, &attrs,
					  arg(call, "remote_addr"), arg(call, "rkey"), t->dir);
}

static int init_context(struct transfer *t, const struct field *call)
{
	switch (t->form) {
	case FORM_SCATTERLIST:
		return rdma_rw_ctx_init(&t->ctx, t->qp, PORT, t->data.sgl, t->data.nents,
					arg(call, "offset"), arg(call, "remote_addr"),
					arg(call, "rkey"), t->dir);
	case FORM_SIGNATURE:
		return init_signature(t, call);
	case FORM_BVEC:
		return init_bvec(t, call);
	}
	return -EBADMSG;
}

static void free_transfer(struct transfer *t)
{
	sg_free_table(&t->data);
	sg_free_table(&t->prot);
	kfree(t->bvecs);
	kfree(t);
}

static void destroy_transfer(struct object *object)
{
	struct transfer *t = object->verbs_object;

	if (t->form == FORM_BVEC)
		destroy_bvec(t);
	else if (t->form == FORM_SIGNATURE)
		rdma_rw_ctx_destroy_signature(&t->ctx, t->qp, PORT, t->data.sgl, t->data.nents,
					      t->prot.sgl, t->prot.nents, t->dir);
	else
		rdma_rw_ctx_destroy(&t->ctx, t->qp, PORT, t->data.sgl, t->data.nents, t->dir);
	free_transfer(t);
}

static int rw_init(const struct field *call)
{
	struct ib_qp *qp = object_find(KIND_QP, arg(call, "qp"));
	struct transfer *t;
	int wqes;

	if (!qp)
		return -EBADF;
	t = kzalloc(sizeof(*t), GFP_KERNEL);
	if (!t)
		return -ENOMEM;
	t->qp = qp;
	t->form = arg(call, "form");
	t->dir = arg(call, "write") ? DMA_TO_DEVICE : DMA_FROM_DEVICE;

	wqes = fill_table(&t->data, call, "addr", "length") ?:
	       fill_table(&t->prot, call, "prot_addr", "prot_length") ?: init_context(t, call);
	if (wqes < 0) {
		free_transfer(t);
		return wqes;
	}
	report("reply", { "wqes", wqes });
	return object_add((struct object){ KIND_TRANSFER, qp->device, t, 0, destroy_transfer });
}

/* With a tail, an empty WRITE ends the chain and is the one that is signalled. */
static int rw_post(const struct field *call)
{
	struct transfer *t = object_find(KIND_TRANSFER, arg(call, "transfer"));
	struct ib_send_wr *first;

	if (!t)
		return -EBADF;
	t->tail.wr = (struct ib_send_wr){
		.wr_cqe = &reporting_cqe,
		.opcode = IB_WR_RDMA_WRITE,
		.send_flags = IB_SEND_SIGNALED,
	};
	first = rdma_rw_ctx_wrs(&t->ctx, t->qp, PORT, &reporting_cqe,
				arg(call, "tail") ? &t->tail.wr : NULL);
	for (struct ib_send_wr *wr = first; wr; wr = wr->next)
		report("request", { "address", (uintptr_t)t }, { "opcode", wr->opcode },
		       { "num_sge", wr->num_sge });
	return ib_post_send(t->qp, first, NULL);
}

static int rw_mr_factor(const struct field *call)
{
	struct ib_device *device = device_find(arg(call, "device"));

	if (!device)
		return -ENODEV;
	report("reply", { "factor", rdma_rw_mr_factor(device, PORT, arg(call, "pages")) });
	return 0;
}

const struct verb rw_verbs[] = {
	{ "rw_init", rw_init },
	{ "rw_post", rw_post },
	{ "rw_mr_factor", rw_mr_factor },
	{}
};

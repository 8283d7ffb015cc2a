// SPDX-License-Identifier: GPL-2.0
/* Verbs on fast-registered and integrity MRs. */
#include <linux/scatterlist.h>

#include "verbs.h"

static void destroy_mr(struct object *object)
{
	WARN_ON(ib_dereg_mr(object->verbs_object));
}

static int create_mr(const struct field *call)
{
	struct ib_pd *pd = object_find(KIND_PD, arg(call, "pd"));
	struct ib_mr *mr;

	if (!pd)
		return -EBADF;
	if (arg_count(call, "meta_segments"))
		mr = ib_alloc_mr_integrity(pd, arg(call, "pages"), arg(call, "meta_segments"));
	else
		mr = ib_alloc_mr(pd, arg(call, "gaps") ? IB_MR_TYPE_SG_GAPS : IB_MR_TYPE_MEM_REG,
				 arg(call, "pages"));
	if (!IS_ERR(mr))
		report("reply", { "key", mr->rkey });
	return object_add((struct object){ KIND_MR, pd->device, mr, 0, destroy_mr });
}

/* Mapping for a software device only fills the addresses in, so nothing is unmapped. */
static int list_from(struct sg_table *table, struct ib_device *device, const struct field *call,
		     const char *addresses, const char *lengths)
{
	unsigned int count = arg_count(call, addresses), i;
	struct scatterlist *sg;
	int err;

	err = count ? sg_alloc_table(table, count, GFP_KERNEL) : 0;
	if (err)
		return err;
	for_each_sgtable_sg(table, sg, i)
		sg_set_buf(sg, (void *)(uintptr_t)arg_at(call, addresses, i),
			   arg_at(call, lengths, i));
	ib_dma_map_sg(device, table->sgl, count, DMA_BIDIRECTIONAL);
	return 0;
}

static int report_mapping(const struct ib_mr *mr, int mapped)
{
	if (mapped < 0)
		return mapped;
	report("reply", { "mapped", mapped }, { "iova", mr->iova }, { "length", mr->length });
	return 0;
}

static int map_mr(const struct field *call)
{
	struct ib_mr *mr = object_find(KIND_MR, arg(call, "mr"));
	struct sg_table data = {};
	int result;

	if (!mr)
		return -EBADF;
	result = list_from(&data, mr->device, call, "addr", "length") ?:
		 ib_map_mr_sg(mr, data.sgl, data.nents, NULL, arg(call, "page_size"));
	sg_free_table(&data);
	return report_mapping(mr, result);
}

#define DOMAIN(call, side) ((struct ib_sig_domain){					\
	.sig_type = arg(call, side "_pi_interval") ? IB_SIG_TYPE_T10_DIF : IB_SIG_TYPE_NONE, \
	.sig.dif = {									\
		.bg_type = arg(call, side "_bg_type"),					\
		.pi_interval = arg(call, side "_pi_interval"),				\
		.bg = arg(call, side "_bg"),						\
		.app_tag = arg(call, side "_app_tag"),					\
		.ref_tag = arg(call, side "_ref_tag"),					\
		.ref_remap = arg(call, side "_ref_remap"),				\
		.app_escape = arg(call, side "_app_escape"),				\
		.ref_escape = arg(call, side "_ref_escape"),				\
		.apptag_check_mask = arg(call, side "_apptag_check_mask"),		\
	},										\
})

/* It fills in the attributes after mapping, as the NVMe host does. */
static int map_mr_pi(const struct field *call)
{
	struct ib_mr *mr = object_find(KIND_MR, arg(call, "mr"));
	struct sg_table data = {}, meta = {};
	int result;

	if (!mr || !mr->sig_attrs)
		return -EBADF;
	result = list_from(&data, mr->device, call, "addr", "length") ?:
		 list_from(&meta, mr->device, call, "meta_addr", "meta_length") ?:
		 ib_map_mr_sg_pi(mr, data.sgl, data.nents, NULL, meta.sgl, meta.nents, NULL,
				 PAGE_SIZE);
	sg_free_table(&data);
	sg_free_table(&meta);

	mr->sig_attrs->check_mask = arg(call, "check_mask");
	mr->sig_attrs->mem = DOMAIN(call, "mem");
	mr->sig_attrs->wire = DOMAIN(call, "wire");
	return report_mapping(mr, result);
}

static int check_mr(const struct field *call)
{
	struct ib_mr *mr = object_find(KIND_MR, arg(call, "mr"));
	struct ib_mr_status status;
	int err;

	err = mr ? ib_check_mr_status(mr, IB_MR_CHECK_SIG_STATUS, &status) : -EBADF;
	if (!err && status.fail_status)
		report("reply", { "type", status.sig_err.err_type },
		       { "expected", status.sig_err.expected }, { "actual", status.sig_err.actual },
		       { "offset", status.sig_err.sig_err_offset }, { "key", status.sig_err.key });
	return err;
}

static int update_key(const struct field *call)
{
	struct ib_mr *mr = object_find(KIND_MR, arg(call, "mr"));

	if (!mr)
		return -EBADF;
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	report("reply", { "key", mr->rkey });
	return 0;
}

const struct verb memory_verbs[] = {
	{ "create_mr", create_mr },
	{ "map_mr", map_mr },
	{ "map_mr_pi", map_mr_pi },
	{ "check_mr", check_mr },
	{ "update_key", update_key },
	{}
};

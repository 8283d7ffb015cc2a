// SPDX-License-Identifier: GPL-2.0
#include <rdma/rdma_user_rxe.h>

#include "ah.h"
#include "pd.h"

/* Apart from the handle, which the core frees without a grace period. */
struct rxe_address {
	struct rxe_vector vector;
	const struct ib_pd *pd;
	struct rcu_head rcu;
};

struct rxe_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;
	u32 number;
};

u32 rxe_ah_number(const struct ib_ah *ibah)
{
	return container_of(ibah, struct rxe_ah, ib)->number;
}

const struct rxe_vector *rxe_ah_find(struct rxe_dev *dev, const struct ib_pd *pd, u32 number)
{
	struct rxe_address *address = xa_load(&dev->addresses, number);

	return address && address->pd == pd ? &address->vector : NULL;
}

static int rxe_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct xarray *addresses = &to_rxe_dev(ibah->device)->addresses;
	struct rxe_address *address;
	unsigned long irq;

	xa_lock_irqsave(addresses, irq);
	address = __xa_erase(addresses, rxe_ah_number(ibah));
	xa_unlock_irqrestore(addresses, irq);

	kfree_rcu(address, rcu);
	rxe_pd_unreserve(ibah->pd, RXE_CAP_max_ah);
	return 0;
}

/* Numbers start at 1: given 0, librxe would put whole address vectors in its WQEs. */
static int address_publish(struct rxe_dev *dev, struct rxe_ah *ah, struct rdma_ah_init_attr *init)
{
	gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL : GFP_ATOMIC;
	struct rxe_address *address = kzalloc(sizeof(*address), gfp);
	unsigned long irq;
	int err;

	if (!address)
		return -ENOMEM;

	address->pd = ah->ib.pd;
	err = rxe_vector_init(&address->vector, dev, init->ah_attr);
	if (!err) {
		xa_lock_irqsave(&dev->addresses, irq);
		err = __xa_alloc_cyclic(&dev->addresses, &ah->number, address, XA_LIMIT(1, U32_MAX),
					&dev->next_address, gfp);
		xa_unlock_irqrestore(&dev->addresses, irq);
	}
	if (err >= 0)
		return 0;

	kfree(address);
	return err;
}

static int rxe_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	struct rxe_subject who = rxe_pd_verb(ibah->pd, "ah", 0);
	struct rxe_ah *ah = container_of(ibah, struct rxe_ah, ib);
	struct rxe_create_ah_resp response = {};
	int err;

	if (!rxe_reserve(&who, RXE_CAP_max_ah, 1))
		return -ENOMEM;

	err = address_publish(who.dev, ah, init);
	if (err) {
		rxe_pd_unreserve(ibah->pd, RXE_CAP_max_ah);
		return err;
	}

	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL;
	response.ah_num = ah->number;
	err = rxe_respond(udata, &response, sizeof(response));
	if (err)
		rxe_destroy_ah(ibah, 0);
	return err;
}

static int rxe_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = container_of(ibah, struct rxe_ah, ib)->attr;
	return 0;
}

const struct ib_device_ops rxe_ah_ops = {
	.create_ah = rxe_create_ah,
	.create_user_ah = rxe_create_ah,
	.destroy_ah = rxe_destroy_ah,
	.query_ah = rxe_query_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, rxe_ah, ib),
};

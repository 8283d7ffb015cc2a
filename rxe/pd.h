/* SPDX-License-Identifier: GPL-2.0 */
/* User contexts and protection domains. */
#ifndef RXE_PD_H
#define RXE_PD_H

#include "limits.h"

struct rxe_pd {
	struct ib_pd ib;
	bool exempt;	/* the MAD layer's, and so is everything in it */
};

static inline bool rxe_pd_exempt(const struct ib_pd *ibpd)
{
	return container_of(ibpd, struct rxe_pd, ib)->exempt;
}

/* For a control verb on an object in @ibpd. */
static inline struct rxe_subject rxe_pd_verb(struct ib_pd *ibpd, const char *kind, u32 id)
{
	struct rxe_subject who = rxe_verb(ibpd->device, kind, id, ibpd->uobject);

	if (rxe_pd_exempt(ibpd))
		who.blame = RXE_BLAME_NOBODY;
	return who;
}

/* Undoes rxe_reserve() for an object in @ibpd. */
static inline void rxe_pd_unreserve(struct ib_pd *ibpd, enum rxe_cap cap)
{
	if (!rxe_pd_exempt(ibpd))
		rxe_unreserve(to_rxe_dev(ibpd->device), cap, 1);
}

/* The MAD layer and the CQ pool are the only users of verbs inside ib_core. */
static inline bool rxe_made_by_core(const struct rdma_restrack_entry *res)
{
	return res->kern_name && !strcmp(res->kern_name, "ib_core");
}

/* Copies a response to librxe, if there is one to copy it to. */
static inline int rxe_respond(struct ib_udata *udata, void *response, size_t size)
{
	if (!udata)
		return 0;
	return udata->outlen < size ? -EINVAL : ib_copy_to_udata(udata, response, size);
}

extern const struct ib_device_ops rxe_pd_ops;

#endif

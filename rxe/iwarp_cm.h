/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The provider's half of iWARP connection management.
 *
 *	active			passive
 *	REQUEST		--->	the ULP accepts or rejects
 *			<---	ACCEPT or REJECT
 *	READY		--->
 *	CLOSE		<-->	from whichever side stops first
 *
 * Data goes between the QPs as RoCEv2 packets.
 */
#ifndef RXE_IWARP_CM_H
#define RXE_IWARP_CM_H

#include <rdma/ib_verbs.h>

struct rxe_dev;
struct rxe_qp;

/* These sleep. */
int rxe_cm_init(void);
void rxe_cm_exit(void);
void rxe_cm_forget_device(struct rxe_dev *dev);
/* Ends the QP's connection, if it has one, and fails the QP with it. */
void rxe_cm_disconnect(struct rxe_qp *qp, bool graceful);

/* Under the QP's lock. */
void rxe_cm_qp_failed(struct rxe_qp *qp);

extern const struct ib_device_ops rxe_iwarp_cm_ops;

#endif

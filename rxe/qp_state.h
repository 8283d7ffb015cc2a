/* SPDX-License-Identifier: GPL-2.0 */
/* A QP's attributes and its changes of state. */
#ifndef RXE_QP_STATE_H
#define RXE_QP_STATE_H

#include <rdma/ib_verbs.h>

struct rxe_qp;
struct rxe_vector;

int rxe_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int rxe_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init);
int rxe_qp_set_depths(struct rxe_qp *qp, u8 ird, u8 ord);

/* Under the QP's lock. The engine flushes a failed QP before it lets go of that. */
void rxe_qp_set_attributes(struct rxe_qp *qp, const struct ib_qp_attr *attr, int mask,
			   const struct rxe_vector *vector);
void rxe_qp_reset(struct rxe_qp *qp);
void rxe_qp_fail(struct rxe_qp *qp);
void rxe_qp_abort(struct rxe_qp *qp);

#endif

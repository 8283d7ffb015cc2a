/* SPDX-License-Identifier: GPL-2.0 */
/* Empties the queues of a QP that has failed. */
#ifndef RXE_FLUSH_H
#define RXE_FLUSH_H

#include <linux/types.h>

struct rxe_qp;

/* Under the QP's lock. Returns whether it left some for another round. */
bool rxe_flush(struct rxe_qp *qp);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* What is particular to UD and GSI. Under the QP's lock. */
#ifndef RXE_DATAGRAM_H
#define RXE_DATAGRAM_H

#include <linux/skbuff.h>

#include "packet.h"

struct rxe_qp;
struct rxe_swqe;
struct rxe_tx;

bool rxe_datagram_address(struct rxe_qp *qp, struct rxe_tx *tx, struct rxe_swqe *wqe,
			  struct rxe_packet *pkt);
void rxe_datagram_receive(struct rxe_qp *qp, const struct rxe_packet *pkt,
			  const struct sk_buff *skb, u32 size);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* What faults do to packets. Under the QP's lock. */
#ifndef RXE_FAULT_PACKET_H
#define RXE_FAULT_PACKET_H

#include "fault.h"
#include "packet.h"

struct rxe_qp;

/* @skb holds @pkt alone, and is ready for rxe_tx_emit(). Consumes it. */
void rxe_fault_send(struct rxe_qp *qp, struct sk_buff *skb, const struct rxe_packet *pkt, u8 *icrc);
/* For the packet at the front of @train. Returns whether to go on with it, and its @icrc. */
bool rxe_fault_receive(struct rxe_qp *qp, struct sk_buff *train, const struct rxe_packet *pkt,
		       u32 *icrc);
/* Lets go of the packets that have been held back long enough. */
void rxe_fault_release(struct rxe_qp *qp);

#endif

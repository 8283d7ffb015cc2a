/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gathers the packets of one round into trains: runs of packets of one size,
 * the last of which may be shorter, that cross the stack as one UDP GSO skb.
 */
#ifndef RXE_TX_H
#define RXE_TX_H

#include <linux/skbuff.h>

#include "engine.h"
#include "frag.h"
#include "icrc.h"

struct rxe_tx {
	struct rxe_qp *qp;
	enum rxe_pace pace;
	int budget;		/* bytes that this round may still send */
	bool more;		/* it stopped to give others a turn */
	int cpu;		/* where that turn must be, or -1 */
	bool congested;		/* it stopped for the netdev, or for memory */

	struct sk_buff *skb;
	struct rxe_icrc icrc;
	u32 segment_size;
	u32 segments;
	bool ended;		/* by a short packet */

	struct rxe_frag frag;	/* the packet being built */
	u32 size;
};

void rxe_tx_open(struct rxe_tx *tx, struct rxe_qp *qp, enum rxe_pace pace);
bool rxe_tx_in_order(struct rxe_tx *tx, u16 *lane);
bool rxe_tx_admits(struct rxe_tx *tx, u32 message_left);
u8 *rxe_tx_begin(struct rxe_tx *tx, const struct rxe_packet *pkt);
void rxe_tx_commit(struct rxe_tx *tx, const struct rxe_packet *pkt);
void rxe_tx_flush(struct rxe_tx *tx);
void rxe_tx_emit(struct rxe_qp *qp, struct sk_buff *skb);

#endif

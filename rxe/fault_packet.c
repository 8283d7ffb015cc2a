// SPDX-License-Identifier: GPL-2.0
#include "fault_packet.h"
#include "qp.h"
#include "rx.h"
#include "tx.h"

/* For each QP. A packet past them is dropped. */
#define MAX_HELD	1024

/* In the control block of a packet that is held back. */
struct held {
	struct rxe_train train;
	ktime_t due;
	u8 direction;
	bool until_overtaken;
};

static struct held *held(struct sk_buff *skb)
{
	return (struct held *)skb->cb;
}

static enum rxe_operation operation_of(const struct rxe_packet *pkt)
{
	u16 traits = rxe_opcode_traits(pkt->opcode);

	if (pkt->opcode == IB_OPCODE_RC_ACKNOWLEDGE)
		return pkt->syndrome & RXE_AETH_CLASS ? RXE_ON_NAK : RXE_ON_ACK;
	if (pkt->opcode == IB_OPCODE_RC_RDMA_READ_REQUEST)
		return RXE_ON_READ;
	if (traits & RXE_RESPONSE)
		return RXE_ON_RESPONSE;
	if (traits & RXE_ATOMIC_ETH)
		return RXE_ON_ATOMIC;
	if (traits & RXE_SEND)
		return RXE_ON_SEND;
	return traits & RXE_WRITE ? RXE_ON_WRITE : RXE_ON_OTHER;
}

static void hold(struct rxe_qp *qp, struct sk_buff *skb, u8 direction, u32 us, bool until_overtaken)
{
	struct sk_buff *copy = NULL;

	/* The stack writes to the headers of what it sends. */
	if (skb_queue_len(&qp->held) < MAX_HELD)
		copy = direction == RXE_TX ? pskb_copy(skb, GFP_ATOMIC | __GFP_NOWARN) :
					     skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN);
	if (!copy) {
		rxe_count(qp->dev, dropped_pkts);
		return;
	}

	if (direction == RXE_RX) {
		struct rxe_train *train = rxe_train(copy);

		train->end = min(train->end, train->offset + train->segment_size);
		train->was_held = true;
	}
	held(copy)->due = ktime_add_us(ktime_get(), us);
	held(copy)->direction = direction;
	held(copy)->until_overtaken = until_overtaken;
	__skb_queue_tail(&qp->held, copy);
}

/* Returns whether the packet goes on now. */
static bool meddle(struct rxe_qp *qp, struct sk_buff *skb, const struct rxe_packet *pkt,
		   u8 direction, u8 *icrc)
{
	struct rxe_occasion occasion = {
		.qpn = qp->qpn,
		.operation = operation_of(pkt),
		.opcode = pkt->opcode,
		.direction = direction,
	};
	struct sk_buff *waiting;
	struct rxe_hit hit;

	if (rxe_fault_fires(qp->dev, RXE_FAULT_drop, &occasion, &hit))
		return false;
	if (rxe_fault_fires(qp->dev, RXE_FAULT_corrupt, &occasion, &hit)) {
		*icrc ^= 1;
		return true;
	}
	if (rxe_fault_fires(qp->dev, RXE_FAULT_duplicate, &occasion, &hit))
		hold(qp, skb, direction, 0, false);
	if (rxe_fault_fires(qp->dev, RXE_FAULT_delay, &occasion, &hit)) {
		hold(qp, skb, direction, hit.us, false);
		return false;
	}
	if (rxe_fault_fires(qp->dev, RXE_FAULT_reorder, &occasion, &hit)) {
		hold(qp, skb, direction, hit.us, true);
		return false;
	}

	skb_queue_walk(&qp->held, waiting)
		if (held(waiting)->until_overtaken && held(waiting)->direction == direction)
			held(waiting)->due = 0;
	return true;
}

void rxe_fault_send(struct rxe_qp *qp, struct sk_buff *skb, const struct rxe_packet *pkt, u8 *icrc)
{
	if (meddle(qp, skb, pkt, RXE_TX, icrc))
		rxe_tx_emit(qp, skb);
	else
		kfree_skb(skb);
	rxe_fault_release(qp);
}

bool rxe_fault_receive(struct rxe_qp *qp, struct sk_buff *train, const struct rxe_packet *pkt,
		       u32 *icrc)
{
	return rxe_train(train)->was_held || meddle(qp, train, pkt, RXE_RX, (u8 *)icrc);
}

void rxe_fault_release(struct rxe_qp *qp)
{
	ktime_t now = ktime_get(), next = KTIME_MAX;
	struct sk_buff *skb, *after;

	BUILD_BUG_ON(sizeof(struct held) > sizeof(skb->cb));
	guard(rcu)();
	skb_queue_walk_safe(&qp->held, skb, after) {
		if (ktime_after(held(skb)->due, now)) {
			next = min(next, held(skb)->due);
			continue;
		}

		__skb_unlink(skb, &qp->held);
		if (held(skb)->direction == RXE_RX) {
			rxe_rx_enqueue(qp->dev, qp->qpn, skb);
		} else if (rxe_port_forced_down(qp->dev) || READ_ONCE(qp->dev->unplugged)) {
			rxe_count(qp->dev, send_err);
			kfree_skb(skb);
		} else {
			memset(skb->cb, 0, sizeof(skb->cb));
			rxe_tx_emit(qp, skb);
		}
	}
	if (next != KTIME_MAX)
		rxe_engine_wake_in(qp, ktime_sub(next, now));
}

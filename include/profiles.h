/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The built-in profiles, each as its differences from the cap table's initial
 * values. Documentation/profiles.md gives the source of every figure.
 */
#ifndef RXE_INCLUDE_PROFILES_H
#define RXE_INCLUDE_PROFILES_H

struct rxe_profile {
	const char *name;
	const char *caps;
};

/* The least that verbs promise, and none of the operations that are rare. */
#define RXE_LIKE_HARDWARE							\
	"queue_rounding=exact sq_release=on_poll "				\
	"flush=off atomic_write=off srq_resize=off "

/* The first is the default. */
#define RXE_PROFILES								\
{ "rxe", "" },									\
{ "mlx5", RXE_LIKE_HARDWARE							\
  "max_qp_wr=8192 max_send_sge=30 max_recv_sge=32 max_sge_rd=30 max_sgl_rd=3 "	\
  "max_cqe=4194303 max_srq=8388608 max_srq_wr=32767 max_srq_sge=31 "		\
  "max_qp_rd_atom=16 max_qp_init_rd_atom=16 max_fast_reg_page_list_len=65536" },

#endif

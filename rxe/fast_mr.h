/* SPDX-License-Identifier: GPL-2.0 */
/* The MRs that a kernel consumer maps and then registers with a work request. */
#ifndef RXE_FAST_MR_H
#define RXE_FAST_MR_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops rxe_fast_mr_ops;

#endif

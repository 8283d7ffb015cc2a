/* SPDX-License-Identifier: GPL-2.0 */
/* The verbs for memory regions and windows. */
#ifndef RXE_MR_H
#define RXE_MR_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops rxe_mr_ops;

#endif

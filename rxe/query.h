/* SPDX-License-Identifier: GPL-2.0 */
/* What a device advertises. */
#ifndef RXE_QUERY_H
#define RXE_QUERY_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops rxe_query_ops;

#endif

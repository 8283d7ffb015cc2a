/* SPDX-License-Identifier: GPL-2.0 */
/* Each queue's water marks, for `rdma resource show -dd`. */
#ifndef RXE_DETAILS_H
#define RXE_DETAILS_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops rxe_detail_ops;

#endif

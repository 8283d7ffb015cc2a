/* SPDX-License-Identifier: GPL-2.0 */
/* Address handles. WQEs name them by number. */
#ifndef RXE_AH_H
#define RXE_AH_H

#include "path.h"

u32 rxe_ah_number(const struct ib_ah *ibah);
/* Under RCU. NULL unless @pd has such a handle. */
const struct rxe_vector *rxe_ah_find(struct rxe_dev *dev, const struct ib_pd *pd, u32 number);

extern const struct ib_device_ops rxe_ah_ops;

#endif

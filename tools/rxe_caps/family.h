/* SPDX-License-Identifier: GPL-2.0 */
/* Which built-in profile models an adapter. */
#ifndef RXE_TOOL_FAMILY_H
#define RXE_TOOL_FAMILY_H

#include "settings.h"

/* By the ids that ibv_devinfo prints. NULL if none does. */
const struct rxe_profile *family_of(__u64 vendor, __u64 part);

#endif

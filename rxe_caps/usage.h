/* SPDX-License-Identifier: GPL-2.0 */
/* A link's usage/ folder: how close its device has come to each limit. */
#ifndef RXE_CAPS_USAGE_H
#define RXE_CAPS_USAGE_H

#include <linux/sysfs.h>

extern const struct attribute_group rxe_usage_group;

#endif

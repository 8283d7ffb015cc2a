/* SPDX-License-Identifier: GPL-2.0 */
/* A link's faults/ folder. */
#ifndef RXE_CAPS_FAULT_FILES_H
#define RXE_CAPS_FAULT_FILES_H

#include <linux/sysfs.h>

extern const struct attribute_group rxe_fault_group;

#endif

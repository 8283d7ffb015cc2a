/* SPDX-License-Identifier: GPL-2.0 */
/* /sys/kernel/rxe_caps, and the files that only a link has. */
#ifndef RXE_CAPS_SYSFS_H
#define RXE_CAPS_SYSFS_H

#include "config.h"

extern struct rxe_config *rxe_defaults;
extern struct kobject *rxe_by_id_dir;
extern struct kobject *rxe_links_dir;
extern const struct attribute_group *rxe_link_groups[];

int rxe_sysfs_init(const struct rxe_settings *defaults);
void rxe_sysfs_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0 */
/* Staged caps and the last error: a link's, or the defaults. These sleep. */
#ifndef RXE_CAPS_CONFIG_H
#define RXE_CAPS_CONFIG_H

#include <linux/kobject.h>
#include <linux/mutex.h>

#include "parse.h"

struct rxe_config {
	struct kobject kobj;
	struct mutex lock;	/* guards the rest; never held for long */
	struct rxe_settings staged;
	struct rxe_why last_error;
};

/* A file with one cap in it. */
struct rxe_cap_attr {
	struct kobj_attribute attr;
	enum rxe_cap cap;
};

#define RXE_CAP_ATTR(cap_name, mode, show, store) \
	{ __ATTR(cap_name, mode, show, store), RXE_CAP_##cap_name },

extern const struct attribute_group rxe_config_group;	/* profile and last_error */
extern const struct attribute_group rxe_staged_group;

static inline struct rxe_config *to_rxe_config(struct kobject *kobj)
{
	return container_of(kobj, struct rxe_config, kobj);
}

static inline enum rxe_cap rxe_attr_cap(struct kobj_attribute *attr)
{
	return container_of(attr, struct rxe_cap_attr, attr)->cap;
}

/* Keeps the cause of a failure for last_error, and returns @err. */
int rxe_config_outcome(struct rxe_config *config, int err, const struct rxe_why *why);

/* What every writable file does around its own @act, which may cut up the text. */
ssize_t rxe_config_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			 size_t count, int (*act)(struct rxe_config *config,
						  struct kobj_attribute *attr, char *text,
						  struct rxe_why *why));

#endif

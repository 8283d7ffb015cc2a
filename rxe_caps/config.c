// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/slab.h>

#include "config.h"

int rxe_config_outcome(struct rxe_config *config, int err, const struct rxe_why *why)
{
	guard(mutex)(&config->lock);
	if (err)
		config->last_error = *why;
	return err;
}

ssize_t rxe_config_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			 size_t count, int (*act)(struct rxe_config *config,
						  struct kobj_attribute *attr, char *text,
						  struct rxe_why *why))
{
	char *text __free(kfree) = NULL;
	struct rxe_why why;
	int err;

	if (!capable(CAP_NET_ADMIN))
		return -EPERM;

	text = kstrdup(buf, GFP_KERNEL);
	if (!text)
		err = rxe_refuse(&why, -ENOMEM, "out of memory");
	else if (count >= PAGE_SIZE)
		err = rxe_refuse(&why, -E2BIG, "a write must be under %lu bytes", PAGE_SIZE);
	else if (strlen(text) + 1 < count)
		err = rxe_refuse(&why, -EINVAL, "the text has NUL bytes in it: is it UTF-16?");
	else
		err = act(to_rxe_config(kobj), attr, text, &why);
	return rxe_config_outcome(to_rxe_config(kobj), err, &why) ?: count;
}

static ssize_t last_error_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct rxe_config *config = to_rxe_config(kobj);

	guard(mutex)(&config->lock);
	return sysfs_emit(page, "%s\n", config->last_error.text);
}

static ssize_t profile_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct rxe_config *config = to_rxe_config(kobj);

	guard(mutex)(&config->lock);
	return sysfs_emit(page, "%s\n", config->staged.profile->name);
}

static int stage_profile(struct rxe_config *config, struct kobj_attribute *attr, char *text,
			 struct rxe_why *why)
{
	guard(mutex)(&config->lock);
	return rxe_parse_profile(&config->staged, text, why);
}

static ssize_t profile_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			     size_t count)
{
	return rxe_config_store(kobj, attr, buf, count, stage_profile);
}

static struct kobj_attribute last_error_attr = __ATTR_RO(last_error);
static struct kobj_attribute profile_attr = __ATTR_RW(profile);
static struct attribute *config_attrs[] = { &last_error_attr.attr, &profile_attr.attr, NULL };

const struct attribute_group rxe_config_group = { .attrs = config_attrs };

static ssize_t staged_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	struct rxe_config *config = to_rxe_config(kobj);

	guard(mutex)(&config->lock);
	return rxe_cap_format(&config->staged.caps, rxe_attr_cap(attr), page, PAGE_SIZE);
}

static int stage_cap(struct rxe_config *config, struct kobj_attribute *attr, char *text,
		     struct rxe_why *why)
{
	guard(mutex)(&config->lock);
	return rxe_parse_cap(&config->staged.caps, rxe_attr_cap(attr), text, why);
}

static ssize_t staged_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			    size_t count)
{
	return rxe_config_store(kobj, attr, buf, count, stage_cap);
}

#define STAGED_FILE(name, ...)		RXE_CAP_ATTR(name, 0644, staged_show, staged_store)
#define STAGED_POINTER(name, ...)	&staged_files[RXE_CAP_##name].attr.attr,

static struct rxe_cap_attr staged_files[] = { RXE_CAP_TABLE(STAGED_FILE) };
static struct attribute *staged_attrs[] = { RXE_CAP_TABLE(STAGED_POINTER) NULL };

const struct attribute_group rxe_staged_group = { .name = "staged", .attrs = staged_attrs };

// SPDX-License-Identifier: GPL-2.0
#include "channel.h"
#include "objects.h"

DEFINE_MUTEX(objects_lock);	/* guards all below */
static DEFINE_XARRAY(devices);

/* A handle is an index. The table is static so that a verb need not sleep. */
static struct object objects[4096];
static unsigned int last_handle;

struct ib_device *device_find(u64 node_guid)
{
	struct ib_device *device;
	unsigned long index;

	lockdep_assert_held(&objects_lock);
	xa_for_each(&devices, index, device)
		if (be64_to_cpu(device->node_guid) == node_guid)
			return device;
	return NULL;
}

bool objects_full(void)
{
	return last_handle == ARRAY_SIZE(objects) - 1;
}

int object_add(struct object object)
{
	lockdep_assert_held(&objects_lock);
	if (IS_ERR(object.verbs_object))
		return PTR_ERR(object.verbs_object);

	objects[++last_handle] = object;
	report("reply", { "handle", last_handle }, { "address", (uintptr_t)object.verbs_object });
	return 0;
}

void *object_find(enum kind kind, u64 handle)
{
	lockdep_assert_held(&objects_lock);
	if (handle > last_handle || objects[handle].kind != kind)
		return NULL;
	return objects[handle].verbs_object;
}

int object_destroy(u64 handle)
{
	lockdep_assert_held(&objects_lock);
	if (handle > last_handle || !objects[handle].verbs_object)
		return -EBADF;

	objects[handle].destroy(&objects[handle]);
	objects[handle].verbs_object = NULL;
	return 0;
}

void objects_destroy(struct ib_device *device)
{
	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		for (unsigned int i = 1; i <= last_handle; i++)
			if (objects[i].kind == kind && (!device || objects[i].device == device))
				object_destroy(i);
	if (!device)
		last_handle = 0;
}

static int device_added(struct ib_device *device)
{
	guard(mutex)(&objects_lock);
	return xa_insert(&devices, device->index, device, GFP_KERNEL);
}

static void device_removed(struct ib_device *device, void *unused)
{
	guard(mutex)(&objects_lock);
	xa_erase(&devices, device->index);
	objects_destroy(device);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = device_added,
	.remove = device_removed,
};

int objects_init(void)
{
	return ib_register_client(&client);
}

void objects_exit(void)
{
	ib_unregister_client(&client);
}

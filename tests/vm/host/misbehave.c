// SPDX-License-Identifier: GPL-2.0
/* Commits the fault that its parameter names, for rxe-vm to notice. */
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>

static char *fault = "";
module_param(fault, charp, 0);

static DEFINE_MUTEX(first); /* guards nothing */
static DEFINE_MUTEX(second); /* likewise */

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	guard(mutex)(outer);
	guard(mutex)(inner);
}

static void *allocate(void)
{
	void *object = kzalloc(64, GFP_KERNEL);

	OPTIMIZER_HIDE_VAR(object);
	return object;
}

static void use_after_free(void)
{
	char *object = allocate();

	kfree(object);
	OPTIMIZER_HIDE_VAR(object);
	pr_info("read %d\n", *object);
}

static int __init misbehave_init(void)
{
	int i;

	if (!strcmp(fault, "warn")) {
		WARN_ON(1);
	} else if (!strcmp(fault, "hang")) {
		ssleep(3600);
	} else if (!strcmp(fault, "use-after-free")) {
		use_after_free();
	} else if (!strcmp(fault, "lock-order")) {
		lock_both(&first, &second);
		lock_both(&second, &first);
	} else if (!strcmp(fault, "leak")) {
		/* The allocator keeps stale pointers to its latest objects, which hides those. */
		for (i = 0; i < 512; i++)
			allocate();
	} else {
		return -EINVAL;
	}
	return 0;
}

static void __exit misbehave_exit(void)
{
}

module_init(misbehave_init);
module_exit(misbehave_exit);
MODULE_DESCRIPTION("Faults for the tests of rxe-vm");
MODULE_LICENSE("GPL");

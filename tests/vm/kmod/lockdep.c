// SPDX-License-Identifier: GPL-2.0
/* Takes a semaphore of another module out of lockdep's sight. */
#include <linux/lockdep.h>
#include <linux/rwsem.h>

#include "verbs.h"

static int ignore_rwsem(const struct field *call)
{
#ifdef CONFIG_LOCKDEP
	struct rw_semaphore *sem = (void *)(uintptr_t)arg(call, "address");

	lockdep_set_class_and_name(sem, &__lockdep_no_validate__, sem->dep_map.name);
	return 0;
#else
	return -EOPNOTSUPP;
#endif
}

const struct verb lockdep_verbs[] = {
	{ "ignore_rwsem", ignore_rwsem },
	{}
};

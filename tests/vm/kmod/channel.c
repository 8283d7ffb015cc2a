// SPDX-License-Identifier: GPL-2.0
#include <linux/kfifo.h>
#include <linux/spinlock.h>
#include <linux/string.h>

#include "channel.h"

/* Guards the producers' end of reports, and overflowed. */
static DEFINE_SPINLOCK(reports_lock);
static DECLARE_KFIFO(reports, struct field, 16384);
static bool overflowed;

u64 arg_at(const struct field *call, const char *name, unsigned int index)
{
	for (u64 i = 1; i <= call->value; i++)
		if (!strncmp(call[i].name, name, sizeof(call->name)) && !index--)
			return call[i].value;
	return 0;
}

unsigned int arg_count(const struct field *call, const char *name)
{
	unsigned int count = 0;

	for (u64 i = 1; i <= call->value; i++)
		count += !strncmp(call[i].name, name, sizeof(call->name));
	return count;
}

void channel_put(struct field *record, unsigned int fields)
{
	unsigned long flags;

	record->value = fields - 1;
	spin_lock_irqsave(&reports_lock, flags);
	if (kfifo_avail(&reports) < fields)
		WRITE_ONCE(overflowed, true);
	else
		kfifo_in(&reports, record, fields);
	spin_unlock_irqrestore(&reports_lock, flags);
}

ssize_t channel_read(char __user *to, size_t size)
{
	unsigned int copied;

	if (READ_ONCE(overflowed))
		return -EOVERFLOW;
	return kfifo_to_user(&reports, to, size, &copied) ?: copied;
}

void channel_reset(void)
{
	spin_lock_irq(&reports_lock);
	INIT_KFIFO(reports);
	overflowed = false;
	spin_unlock_irq(&reports_lock);
}

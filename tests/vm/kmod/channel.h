/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What passes between a test and this module: records, each a run of named
 * numbers. The first field of a record names it, and counts the others.
 */
#ifndef RXE_TEST_CHANNEL_H
#define RXE_TEST_CHANNEL_H

#include <linux/array_size.h>
#include <linux/types.h>

struct field {
	char name[32];
	u64 value;
};

struct verb {
	const char *name;
	int (*run)(const struct field *call);
};

/* A field may repeat, to make a list. One that is absent reads as 0. */
u64 arg_at(const struct field *call, const char *name, unsigned int index);
unsigned int arg_count(const struct field *call, const char *name);

static inline u64 arg(const struct field *call, const char *name)
{
	return arg_at(call, name, 0);
}

/* Queues a record for the test to read. Any context. */
#define report(what, ...) do {					\
	struct field record[] = { { what }, __VA_ARGS__ };	\
								\
	channel_put(record, ARRAY_SIZE(record));		\
} while (0)

void channel_put(struct field *record, unsigned int fields);
ssize_t channel_read(char __user *to, size_t size);
void channel_reset(void);

#endif

// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "dump.h"
#include "text.h"

#define DEVICES_MAX	256
#define NAME_CHARS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
/* What mail, Markdown and tables put between the words. */
#define FILLER		" \t\n\f\v>|`*"
#define ODP_FLAG	"ODP_SUPPORT"

struct reader {
	const char *file;
	struct dump_device *device;
	struct dump_device **next_device;
	struct dump_field **next_field;
	unsigned int devices;
	unsigned int port;
};

static void start_device(struct reader *reader, const char *name)
{
	if (++reader->devices > DEVICES_MAX)
		die("%s has more than the limit of %d devices", reader->file, DEVICES_MAX);

	reader->device = must(calloc(1, sizeof(*reader->device)));
	reader->device->file = reader->file;
	reader->device->name = name;
	*reader->next_device = reader->device;
	reader->next_device = &reader->device->next;
	reader->next_field = &reader->device->fields;
	reader->port = 0;
}

static void add_field(struct reader *reader, struct dump_field field)
{
	__u64 port;

	if (!strcmp(field.name, "hca_id")) {
		start_device(reader, field.value);
		return;
	}
	if (!reader->device)
		start_device(reader, NULL);
	if (!strcmp(field.name, "port") && !text_number(field.value, &port))
		reader->port = port;

	field.port = reader->port;
	*reader->next_field = must(malloc(sizeof(field)));
	**reader->next_field = field;
	reader->next_field = &(*reader->next_field)->next;
}

/* What follows the colon after the name at @text, or NULL. */
static const char *after_name(const char *text)
{
	text += strspn(text, NAME_CHARS);
	text += strspn(text, " \t");
	return *text == ':' ? text + 1 : NULL;
}

/* A mailer may have moved it to the next line, where it must not be the next field's name. */
static char *value_at(const char *text)
{
	const char *word = text + strspn(text, FILLER);
	bool wrapped = memchr(text, '\n', word - text);

	if (wrapped && after_name(word))
		return format("%s", "");
	return must(strndup(word, strcspn(word, FILLER ":")));
}

static char *lower_case(const char *text, size_t length)
{
	char *copy = must(strndup(text, length));

	for (char *c = copy; *c; c++)
		*c = tolower(*c);
	return copy;
}

/*
 * Takes any "name: value" for a field, wherever it stands. So it does not matter
 * what a line starts with, how it is indented, or whether it is still a line.
 */
struct dump_device *dump_read(const char *path)
{
	struct dump_device *devices = NULL;
	struct reader reader = { .file = text_name(path), .next_device = &devices };
	struct dump_field field = { .line = 1, .leads = true };
	size_t length;

	for (const char *text = text_read(path); *text; text += length ?: 1) {
		length = strspn(text, NAME_CHARS);
		if (*text == '\n') {
			field.line++;
			field.leads = true;
		}
		if (!length)
			continue;

		/* Of the flags that are printed as bare words, only this one has no number. */
		if (after_name(text) || !strncmp(text, ODP_FLAG, strlen(ODP_FLAG))) {
			field.name = lower_case(text, length);
			field.value = after_name(text) ? value_at(after_name(text)) : "";
			add_field(&reader, field);
		}
		field.leads = false;
	}
	return devices;
}

static const struct dump_field *find_from(const struct dump_device *device,
					  const struct dump_field *field, const char *name)
{
	for (; field; field = field->next)
		if (!strcmp(field->name, name) &&
		    (!device->port || !field->port || field->port == device->port))
			return field;
	return NULL;
}

const struct dump_field *dump_find(const struct dump_device *device, const char *name)
{
	return find_from(device, device->fields, name);
}

static bool parse(const char *text, __u64 *value)
{
	/* An MTU that the driver does not report. */
	if (!strcmp(text, "invalid"))
		text = "0";
	if (*text != '-')
		return !text_number(text, value);

	/* ibv_devinfo prints 32 unsigned bits with %d. */
	if (text_number(text + 1, value) || *value > 0x80000000)
		return false;
	*value = (__u32)(0 - *value);
	return true;
}

bool dump_number(const struct dump_device *device, const char *name, __u64 *value)
{
	const struct dump_field *first = NULL, *field = dump_find(device, name);
	__u64 number;

	for (; field; field = find_from(device, field->next, name)) {
		blame(device->file, field->line);
		if (!parse(field->value, &number)) {
			if (field->leads)
				die("%s: %s is not a number", name, quote(field->value));
		} else if (!first) {
			first = field;
			*value = number;
		} else if (number != *value) {
			die("%s is %s here, but %s on line %u: %s", name, field->value,
			    first->value, first->line,
			    first->port && first->port != field->port ? "choose one with --port" :
			    "keep one device's lines, or the hca_id line that starts each");
		}
	}
	blame(NULL, 0);
	return first;
}

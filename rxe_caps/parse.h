/* SPDX-License-Identifier: GPL-2.0 */
/* Caps as text, and the rules for a whole set. Nothing here knows of links or sysfs. */
#ifndef RXE_CAPS_PARSE_H
#define RXE_CAPS_PARSE_H

#include <linux/types.h>

#include "include/caps.h"
#include "include/profiles.h"

/* Quotes what a user typed: briefly, and with nothing that could break a line. */
#define TYPED		"\"%*pEhp\""
#define typed(text)	(int)strnlen(text, 40), (text)

/* A function that fails writes one sentence here, and changes nothing else. */
struct rxe_why {
	char text[256];
};

/* A set of caps and the profile that it started from. */
struct rxe_settings {
	struct rxe_caps caps;
	const struct rxe_profile *profile;
};

extern const struct rxe_profile rxe_profiles[];	/* ends with a NULL name */

__printf(3, 4) int rxe_refuse(struct rxe_why *why, int err, const char *fmt, ...);

/* These cut up their text. */
char *rxe_trim(char *text);
char *rxe_next_item(char **text, char **value);
int rxe_parse_cap(struct rxe_caps *caps, enum rxe_cap cap, char *text, struct rxe_why *why);
int rxe_parse_profile(struct rxe_settings *settings, char *name, struct rxe_why *why);
int rxe_parse_list(struct rxe_settings *settings, char *text, bool *force, struct rxe_why *why);

u64 rxe_cap_resolve(const struct rxe_caps *caps, enum rxe_cap cap);
int rxe_cap_format(const struct rxe_caps *caps, enum rxe_cap cap, char *text, size_t size);
int rxe_caps_check(const struct rxe_caps *caps, struct rxe_why *why);

#endif

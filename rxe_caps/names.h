/* SPDX-License-Identifier: GPL-2.0 */
/* The two symlinks that lead from a device's name to its link. These sleep. */
#ifndef RXE_CAPS_NAMES_H
#define RXE_CAPS_NAMES_H

#include "link.h"

int rxe_names_init(void);
void rxe_names_exit(void);

/* A link keeps its name through a commit, when for a moment no device has it. */
bool rxe_names_taken(const char *name);
/* Under the link's config lock. */
void rxe_names_unlist(struct rxe_link *link);

#endif

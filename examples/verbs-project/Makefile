# SPDX-License-Identifier: GPL-2.0

CFLAGS = -Wall -Wextra -Werror
LDLIBS = -lrdmacm -libverbs -lxxhash

scatter-read:

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: make-disk.sh FOLDER IMAGE FREE_MIB

used=$(du --summarize --block-size=1M "$1" | cut -f1)
mke2fs -q -t ext4 -O ^has_journal -b 4096 -E nodiscard -d "$1" "$2" "$((used * 5 / 4 + $3))M"

# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: index-modules.sh RELEASE
# Gives /mnt/install an index that prefers the modules in its updates/ to the kernel's own.

release=$1

stage=/tmp/lib/modules/$release
mkdir -p "$stage"
cp "/mnt/boot/lib/modules/$release"/modules.* "$stage"
ln -s "/mnt/boot/lib/modules/$release/kernel" /mnt/install/updates "$stage"
depmod --basedir /tmp "$release"
cp "$stage"/modules.* /mnt/install

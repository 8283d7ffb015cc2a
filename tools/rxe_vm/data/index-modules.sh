# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: index-modules.sh RELEASE
# Leaves the modules built in /mnt/build/src, and an index that prefers them to
# the kernel's own, in /mnt/build/install.

release=$1

stage=/tmp/lib/modules/$release
mkdir -p "$stage/updates"
cp "/mnt/boot/lib/modules/$release"/modules.* "$stage"
ln -s "/mnt/boot/lib/modules/$release/kernel" "$stage"
cd /mnt/build/src || exit
# Older kernels list them by absolute path.
sed 's|^/.*/src/||; s/\.o$/.ko/' modules.order | while read -r module; do
	strip --strip-debug -o "$stage/updates/$(basename "$module")" "$module"
done
depmod --basedir /tmp "$release"

rm -rf "$stage/kernel" /mnt/build/install
mv "$stage" /mnt/build/install

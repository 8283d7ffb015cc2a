# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: build-modules.sh RELEASE [MAKE_ARGUMENT]...
# Builds /mnt/build/src. Leaves the modules, and an index that prefers them to
# the kernel's own, in /mnt/build/install.

release=$1
shift

# BTF needs pahole, and nothing in a guest reads it.
make --silent -j"$(nproc)" -C "/mnt/kernel/usr/src/linux-headers-$release" M=/mnt/build/src \
	CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_PAHOLE_VERSION=0 "$@" modules

stage=/tmp/lib/modules/$release
mkdir -p "$stage/updates"
cp "/mnt/boot/lib/modules/$release"/modules.* "$stage"
ln -s "/mnt/boot/lib/modules/$release/kernel" "$stage"
cd /mnt/build/src || exit
sed 's/\.o$/.ko/' modules.order | while read -r module; do
	strip --strip-debug -o "$stage/updates/$(basename "$module")" "$module"
done
depmod --basedir /tmp "$release"

rm -rf "$stage/kernel" /mnt/build/install
mv "$stage" /mnt/build/install

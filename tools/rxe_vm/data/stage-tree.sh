# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: stage-tree.sh RELEASE
# Keeps /mnt/out a copy of the image and modules built in /mnt/tree, laid out as
# Debian's kernel packages are. Only modules that changed are copied.

stage=/mnt/out/usr/lib/modules/$1
if [ ! -d "$stage" ]; then
	rm -rf /mnt/out/usr
	mkdir -p "$stage/kernel"
fi

cd /mnt/tree || exit
cp arch/x86/boot/bzImage "$stage/vmlinuz"
cp .config "$stage/config"
cp modules.builtin modules.builtin.modinfo "$stage"
sed 's/\.o$/.ko/' modules.order >/tmp/wanted
sed 's|^|kernel/|' /tmp/wanted >"$stage/modules.order"

# A copy carries its original's time, so one with any other time is stale.
xargs -r stat --format='%n %.9Y' </tmp/wanted | sort >/tmp/built
cd "$stage/kernel" || exit
find . -type f -printf '%P\n' | xargs -r stat --format='%n %.9Y' | sort >/tmp/staged
comm -13 /tmp/built /tmp/staged | cut -d' ' -f1 | xargs -r rm
# shellcheck disable=SC2016
comm -23 /tmp/built /tmp/staged | cut -d' ' -f1 | xargs -r -n 1 -P "$(nproc)" sh -ec '
	mkdir -p "$(dirname "$0")"
	strip --strip-debug -o "$0" "/mnt/tree/$0"
	touch --reference="/mnt/tree/$0" "$0"'

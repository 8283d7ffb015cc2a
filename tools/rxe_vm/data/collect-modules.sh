# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: collect-modules.sh SOURCE DESTINATION
# Makes DESTINATION hold just the modules that were built in SOURCE, stripped.

rm -rf "$2"
mkdir -p "$2"
cd "$1" || exit
# Older kernels list them by absolute path.
sed 's|^/.*/src/||; s/\.o$/.ko/' modules.order | while read -r module; do
	strip --strip-debug -o "$2/$(basename "$module")" "$module"
done

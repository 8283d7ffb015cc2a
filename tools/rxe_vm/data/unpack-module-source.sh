# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: unpack-module-source.sh TARBALL MEMBER...
# Unpacks parts of the kernel's source into /mnt/out, fit to be built against Debian's headers.

cd /mnt/out || exit
tarball=$1
shift
tar -xf "$tarball" --strip-components=1 --wildcards --no-wildcards-match-slash "$@"

# The headers come without the ASN.1 compiler, so do its work beforehand.
gcc -Iinclude -o /tmp/asn1_compiler scripts/asn1_compiler.c
for grammar in fs/smb/*/*.asn1; do
	/tmp/asn1_compiler "$grammar" "$grammar.c" "$grammar.h"
	rm "$grammar"
done
rm -r include scripts

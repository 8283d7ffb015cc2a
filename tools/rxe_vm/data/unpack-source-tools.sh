# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Takes the scripts that the tests and linters run out of the kernel's tarball.

cd /mnt/out || exit
mv usr/src/linux-source-*.tar.xz linux.tar.xz
rm -r usr
mkdir linux
tar -xf linux.tar.xz -C linux --strip-components=1 --wildcards --no-wildcards-match-slash \
	'*/scripts' '*/LICENSES' '*/Documentation/dev-tools/checkpatch.rst' \
	'*/tools/testing/selftests'

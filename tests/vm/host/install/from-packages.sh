# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Builds the packages, installs them, and then upgrades the kernel.

# shellcheck source=/dev/null
. ./debian.sh
apt-get install --yes lintian
apt-get build-dep --yes ./source
make -C source deb
lintian --allow-root --fail-on error,warning source/build/deb/*.changes
apt-get install --yes ./source/build/deb/rxe-caps-dkms_*.deb ./source/build/deb/rxe-caps-tools_*.deb
rm -r source
install_kernel trixie-backports

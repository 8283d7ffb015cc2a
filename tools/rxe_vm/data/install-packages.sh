# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: install-packages.sh PACKAGE...

# Packages must not start their daemons on the host.
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d

apt-get update --error-on=any
apt-get install --yes -- "$@"
apt-get clean
rm -rf /var/lib/apt/lists/*

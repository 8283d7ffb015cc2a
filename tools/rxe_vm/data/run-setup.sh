# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Runs the user's /mnt/setup/script in /mnt/setup/inputs.

# Packages must not start their daemons on the host.
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod +x /usr/sbin/policy-rc.d

cd /mnt/setup/inputs || exit
HOME=/root PATH=/usr/local/sbin:/usr/local/bin:$PATH ../script
ldconfig

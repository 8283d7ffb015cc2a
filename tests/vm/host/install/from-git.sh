# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Installs from a clone. The prefix is not /usr/local, where rxe-vm puts its own rxe-caps.

# shellcheck source=/dev/null
. ./debian.sh
apt-get install --yes git
git -C source init --quiet
git -C source add .
git -C source -c user.name=test -c user.email=test@example.org commit --quiet --message=source
git clone "file://$PWD/source" clone
make -C clone -j"$(nproc)" install PREFIX=/opt/rxe KDIR="$(echo /usr/lib/modules/*/build)"
rm -r source clone

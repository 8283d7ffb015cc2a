# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: fetch-kernel.sh SUITE PACKAGE...
# Unpacks kernel packages, and the linux-* packages that they need, into /mnt/out.
# Installing them would bring in an initramfs generator and run it.

suite=$1
shift

mkdir -p /tmp/lists/partial /tmp/debs
cat >/tmp/apt.conf <<-EOF
	Dir::State::Lists "/tmp/lists";
	Dir::Cache "/tmp";
	APT::Default-Release "$suite";
EOF
export APT_CONFIG=/tmp/apt.conf

cd /tmp/debs || exit
apt-get update --error-on=any
apt-get install --simulate "$@" >/tmp/plan
sed -n 's/^Inst \(linux-[^ ]*\) (\([^ ]*\) .*/\1=\2/p' /tmp/plan | xargs apt-get download
dpkg-deb --field "$1"_*.deb Version >/mnt/out/version
for deb in *.deb; do
	dpkg-deb --extract "$deb" /mnt/out
done

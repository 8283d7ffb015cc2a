# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: fetch-kernel.sh SUITE PACKAGE...
#        fetch-kernel.sh --version VERSION SUITE...
# Unpacks kernel packages, and the linux-* packages that they need, into /mnt/out.
# Installing them would bring in an initramfs generator and run it. PACKAGEs may
# be another architecture's, as linux-headers-arm64:arm64 is.

mkdir -p /tmp/lists/partial /tmp/debs
sort -u /etc/apt/sources.list | grep . >/tmp/sources.list
cat >/tmp/apt.conf <<-EOF
	Dir::State::Lists "/tmp/lists";
	Dir::Cache "/tmp";
	Dir::Etc::SourceList "/tmp/sources.list";
EOF
export APT_CONFIG=/tmp/apt.conf

add_suites() {
	for suite; do
		grep -q " $suite main" /tmp/sources.list ||
			sed -n "1s/[^ ]* main\$/$suite main/p" /etc/apt/sources.list >>/tmp/sources.list
	done
	apt-get update --quiet=2 --error-on=any
}

# Prints RELEASE PACKAGE_VERSION for each kernel that is on offer, oldest first.
offered() {
	apt-cache search --names-only '^linux-headers-[0-9].*-amd64$' |
		awk '$1 !~ /-(cloud|rt)-/ { print $1 }' | xargs apt-cache show |
		awk '$1 == "Package:" { release = substr($2, 15) } $1 == "Version:" { print release, $2 }' |
		sort -u | sort -k2V
}

if [ "$1" = --version ]; then
	version=$2
	shift 2
	add_suites "$@"
	offered >/tmp/offered
	awk -v v="$version" '$1 == v || $1 == v "-amd64" || $2 == v || index($2, v "-") == 1' \
		/tmp/offered | tail -n 1 >/tmp/chosen
	if ! read -r release revision </tmp/chosen; then
		echo "The mirror has no Linux $version. It has:"
		cut -d' ' -f2 /tmp/offered | cut -d- -f1 | uniq | xargs | fold -s -w 76
		exit 1
	fi
	suite=$(apt-cache madison "linux-headers-$release" |
		awk -v r="$revision" '$3 == r { sub("/.*", "", $6); print $6; exit }')
	set -- "linux-image-$release=$revision" "linux-headers-$release=$revision"
else
	suite=$1
	shift
	echo "$1" | sed -n 's/.*:\(.*\)/APT::Architectures { "amd64"; "\1"; };/p' >>/tmp/apt.conf
	add_suites "$suite"
fi

# Resolve as for an empty system, which need not be of this one's release.
cd /tmp/debs || exit
apt-get install --simulate -o Dir::State::status=/dev/null --target-release "$suite" "$@" >/tmp/plan
sed -n 's/^Inst \(linux-[^ ]*\) (\([^ ]*\) .*/\1=\2/p' /tmp/plan | xargs apt-get download
dpkg-deb --field "${1%%[=:]*}"_*.deb Version >/mnt/out/version
for deb in *.deb; do
	dpkg-deb --extract "$deb" /mnt/out
done

# Debian 12's packages predate the merged /usr.
if [ -d /mnt/out/lib/modules ]; then
	mv /mnt/out/lib/modules /mnt/out/usr/lib
fi

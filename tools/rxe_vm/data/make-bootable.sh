# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: make-bootable.sh RELEASE
# Turns the kernel in /mnt/kernel into vmlinuz, initramfs and modules.img in /mnt/out.

release=$1
modules=/mnt/out/lib/modules/$release
cd /mnt/out || exit

packaged=/mnt/kernel/usr/lib/modules/$release
mkdir -p "$modules"
cp -r "$packaged/kernel" "$packaged"/modules.* "$modules"
# Debian's recent packages keep the image beside the modules.
if [ -e "$packaged/vmlinuz" ]; then
	cp "$packaged/vmlinuz" vmlinuz
	cp "$packaged/config" "$modules/config"
else
	cp "/mnt/kernel/boot/vmlinuz-$release" vmlinuz
	cp "/mnt/kernel/boot/config-$release" "$modules/config"
fi
if [ -d /mnt/kernel/gcov ]; then
	cp -r /mnt/kernel/gcov "$modules"
fi

# Drop the largest families of hardware that no guest has. Unpack the rest,
# which makes depmod quick on the host and modprobe quick under emulation.
(
	cd "$modules/kernel" || exit
	rm -rf sound drivers/gpu drivers/media drivers/iio drivers/comedi drivers/staging \
		drivers/net/wireless drivers/hid drivers/usb drivers/platform drivers/hwmon
	find . -name '*.ko.xz' -print0 | xargs -0 -r -n 100 -P "$(nproc)" unxz
)
depmod --basedir /mnt/out "$release"
sh -eu /mnt/data/make-disk.sh lib/modules modules.img 256

mkdir -p /tmp/initramfs/bin /tmp/initramfs/modules
cd /tmp/initramfs || exit
cp /usr/bin/busybox bin
install -m 755 /mnt/data/init.sh init
modprobe --dirname /mnt/out --set-version "$release" --show-depends --all \
	virtio_pci virtio_blk virtio_console virtio_rng ext4 9pnet_virtio 9p >/tmp/needed
awk '$1 == "insmod" && !seen[$2]++ { print $2 }' /tmp/needed | while read -r module; do
	cp "$module" modules
	basename "$module"
done >modules/order
find . | cpio --quiet --create --format=newc --owner=0:0 >/mnt/out/initramfs

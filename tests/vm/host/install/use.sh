# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: use.sh [COMMAND THAT UNINSTALLS]
# Runs the main job with what the set-up installed, and then with what is left.

module() {
	modinfo --filename rdma_rxe | sed "s|.*/$(uname -r)/||"
}

mkdir /run/root
mount --bind / /run/root
mount --bind /run/root/usr/lib/modules /usr/lib/modules
rm /usr/local/bin/rxe-caps
PATH=$PATH:/opt/rxe/bin

module
command -v rxe-caps
rxe-caps link add rxe0 netdev "$RXE_NETDEV" max_sgl_rd=3 >&2
rdma link add rxe1 type rxe netdev "$RXE_PEER_NETDEV"
echo "profile $(cat /sys/kernel/rxe_caps/links/rxe1/profile)"
python3 - <<'PYTHON'
from rxe_vm.guest import devices, network, nvme

for end in (network.NEAR, network.FAR):
    devices.gid_index(end.device, end.addr)
with nvme.across_pair() as disk:
    before = devices.counters("rxe0", "wr_read", "wr_read_sges", "wr_reg_mr")
    nvme.write_and_verify(disk, size=128 * 1024, count=20)
after = devices.counters("rxe0", *before)
print(*(f"{name} {after[name] - count}" for name, count in before.items()))
PYTHON
[ $# -gt 0 ] || exit 0

rdma link del rxe0
rdma link del rxe1
rmmod rdma_rxe
"$@" >&2
module
rdma link add rxe0 type rxe netdev "$RXE_NETDEV"
ibv_devinfo -v | awk '$1 == "max_cqe:" { print "max_cqe", $2 }'
hash -r
command -v rxe-caps || command -v rxe-vm || echo "no tools"

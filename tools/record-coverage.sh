# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Usage: record-coverage.sh rxe-caps|rxe|siw FOLDER TEST...
# In a guest with the debug kernel and no links: runs the tests over a driver, leaves
# gcov's account of rw.c and cq.c in FOLDER/gcov.json, and exits as the tests did.

driver=$1 folder=$PWD/$2
shift 2

if [ "$driver" = rxe ]; then
	modinfo --field=depends "$RXE_STOCK_MODULE" | tr , ' ' | xargs modprobe --all
	insmod "$RXE_STOCK_MODULE"
fi
if [ "$driver" != rxe-caps ]; then
	export RXE_BASELINE=1
	rdma link add rxe0 type "$driver" netdev "$RXE_NETDEV"
	rdma link add rxe1 type "$driver" netdev "$RXE_PEER_NETDEV"
fi

status=0
python3 -m pytest -q --tb=line -p no:cacheprovider -m "not soak" "$@" || status=$?
# Removing a device frees its pool of CQs.
find /sys/class/infiniband -mindepth 1 -printf '%f\n' | xargs -r -n 1 rdma link del

cd "/lib/modules/$(uname -r)/gcov/drivers/infiniband/core" || exit
for name in rw cq; do
	counts=$(find /sys/kernel/debug/gcov -name $name.gcda)
	cat "$counts" >$name.gcda
done
gcov --json-format --stdout rw.gcda cq.gcda >/tmp/gcov.json
cp /tmp/gcov.json "$folder"
exit $status

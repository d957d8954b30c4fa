#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Between two machines, pages go by reference unless the interface could also
# have brought a program on the same one. Both guests run this suite in step.

if [[ -z ${WEFT_SIDE-} ]]; then
	cd "$(dirname "$0")/../../.." || exit
	exec selftests/vm/pair --cpus 1 selftests/soak/host/lending_test.sh "$@"
fi

source selftests/lib/suite.sh
source selftests/lib/pair.sh

readonly SIZE=65536 COUNT=50

after_each_test() {
	meet "ended-$((port++))"
	rdma link delete "rnic_$WEFT_SIDE"
	[[ ! -e /sys/class/net/upper ]] || ip link delete upper
}

# Left to itself, eth0 would answer for a macvlan's address.
set_up() {
	echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore && modprobe weft
}

# stack KIND: prints the name of eth0, or of a new interface above it.
stack() {
	ip address flush eth0
	case $1 in
	nic) echo eth0 && return ;;
	vlan) ip link add upper link eth0 type vlan id 7 ;;
	macvlan) ip link add upper link eth0 type macvlan ;;
	bond | bridge)
		ip link add upper type "$1"
		ip link set eth0 down
		ip link set eth0 master upper
		;;
	esac
	echo upper
}

# writes_over KIND BYTES_LENT
writes_over() {
	local write=(timeout "$PATIENCE" ib_write_bw -F -R -b -s "$SIZE" -n "$COUNT" -p "$port")
	local interface

	interface=$(stack "$1")
	ip address add "$SELF/24" dev "$interface"
	ip link set eth0 up
	ip link set "$interface" up
	rdma link add "rnic_$WEFT_SIDE" type weft netdev "$interface"
	ip neighbour flush all
	eventually ping -q -c 1 -W 0.2 "$PEER"
	if [[ $WEFT_SIDE == server ]]; then
		serve "${write[@]}"
	else
		meet "listening-$port"
		"${write[@]}" "$PEER"
	fi
	same "$(counter "$WEFT_SIDE" tx_referenced_bytes)" "$2"
}

for kind in nic vlan bond; do
	add_test "${kind}_lends" writes_over "$kind" $((SIZE * COUNT))
done
for kind in bridge macvlan; do
	add_test "${kind}_copies" writes_over "$kind" 0
done
run_tests set_up

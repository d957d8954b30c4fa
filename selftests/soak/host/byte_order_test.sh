#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A big-endian guest, the client, talks to a little-endian one. Both run this
# suite in step, and each takes its turn to listen.

if [[ -z ${WEFT_SIDE-} ]]; then
	cd "$(dirname "$0")/../../.." || exit
	exec selftests/vm/pair --client-guest s390x --cpus 1 \
		selftests/soak/host/byte_order_test.sh "$@"
fi

source selftests/lib/suite.sh
source selftests/lib/pair.sh

declare -rA MACHINE=([client]=s390x [server]=x86_64)
# Where the C library looks for this host, which here is the whole guest.
readonly NAMESPACE=/run/netns/weft-$WEFT_SIDE

after_each_test() {
	rm -f "$NAMESPACE"
	meet "ended-$((port++))"
}

set_up() {
	same "$(uname -m)" "${MACHINE[$WEFT_SIDE]}" &&
		modprobe weft &&
		rdma link add "rnic_$WEFT_SIDE" type weft netdev eth0 &&
		meet booted
}

# ping_to LISTENER
ping_to() {
	local rping=(timeout "$PATIENCE" rping -V -C 3 -S 5000 -p "$port")

	if [[ $WEFT_SIDE == "$1" ]]; then
		serve "${rping[@]}" -s -a "$SELF"
	else
		meet "listening-$port"
		# rping can exit with 0 after it has lost the connection.
		[[ $("${rping[@]}" -c -v -a "$PEER") == *rdma-ping-2:* ]]
	fi
}

# exchange LISTENER CASE
exchange() {
	local program=("$WEFT_SELFTESTS/byte_order" "$WEFT_SIDE")

	mkdir -p "${NAMESPACE%/*}"
	ln -s /proc/self/ns/net "$NAMESPACE"
	if [[ $WEFT_SIDE == "$1" ]]; then
		serve "${program[@]}" listen "$port" "$2"
	else
		meet "listening-$port"
		"${program[@]}" connect "$port" "$2"
	fi
}

# over TRANSPORT COMMAND...
over() {
	set_link "$WEFT_SIDE" transport "$1"
	"${@:2}"
}

for transport in tcp sctp; do
	for side in server client; do
		prefix=${transport}_${MACHINE[$side]}_listens
		add_test "${prefix}_rping" over "$transport" ping_to "$side"
		for name in advertisement immediate atomics nak long_msn; do
			add_test "${prefix}_$name" over "$transport" exchange "$side" "$name"
		done
	done
done
run_tests set_up

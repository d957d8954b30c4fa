#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The recipe in Documentation/security.rst, run as written.

source selftests/lib/suite.sh
source selftests/lib/recipe.sh

declare -rA INNER=([client]=203.0.113.1 [server]=203.0.113.2)

after_each_test() {
	bed_down
	rm -f "$SCRATCH"/{server0,wg0}.*
}

# tunnel_up HOST OTHER_HOST
tunnel_up() {
	on "$1" env -C "$SCRATCH/$1" link="rnic_$1" address="${INNER[$1]}" \
		peer_address="${INNER[$2]}" peer_endpoint="${IPV4[$2]}" \
		peer_key="$(<"$SCRATCH/$2/public")" sh -euxc "$(recipe_text security tunnel)"
	set_link "$1" transport "$WEFT_TRANSPORT"
}

# capture INTERFACE
capture() {
	start_on server tcpdump -Z root --immediate-mode -U -i "$1" -w "$SCRATCH/$1.pcap" \
		2>"$SCRATCH/$1.log"
	eventually grep -q listening "$SCRATCH/$1.log"
}

# count INTERFACE FILTER
count() {
	tcpdump -Z root -nr "$SCRATCH/$1.pcap" "$2" 2>/dev/null | wc -l
}

# nothing_leaves_in_clear LISTENING_ADDRESS
nothing_leaves_in_clear() {
	local host

	hosts_up
	for host in client server; do
		add_addresses "$host" "${host}0"
		mkdir -p "$SCRATCH/$host"
		env -C "$SCRATCH/$host" sh -euxc "$(recipe_text security key)" >"$SCRATCH/$host/public"
	done
	tunnel_up client server
	tunnel_up server client
	# SCTP takes a second or two to try the other addresses that it was offered.
	on server tc qdisc add dev server0 root netem delay 250ms
	capture server0
	capture wg0

	LISTEN_ON=$1 ping_across client server "${INNER[server]}" -S 30000
	eventually grep -qa rdma-ping-2 "$SCRATCH/wg0.pcap"
	stop_jobs
	(($(count server0 "udp port 51820") > 100))
	same "$(count server0 "tcp or sctp")" 0
	same "$(grep -ca rdma-ping "$SCRATCH/server0.pcap")" 0
}

add_test nothing_leaves_in_clear nothing_leaves_in_clear "${INNER[server]}"
add_test nor_with_a_wildcard_listener nothing_leaves_in_clear 0.0.0.0
run_tests

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# WireGuard, by the recipe in Documentation/security.rst as written, and IPsec.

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

# SCTP takes a second or two to try the other addresses that it was offered.
capture_slow_wire() {
	on server tc qdisc add dev server0 root netem delay 250ms
	capture server0
}

# count INTERFACE FILTER
count() {
	tcpdump -Z root -nr "$SCRATCH/$1.pcap" "$2" 2>/dev/null | wc -l
}

# only_ciphertext_crossed FILTER
only_ciphertext_crossed() {
	(($(count server0 "$1") > 100))
	same "$(count server0 "tcp or sctp")" 0
	same "$(grep -ca rdma-ping "$SCRATCH/server0.pcap")" 0
}

# over_wireguard LISTENING_ADDRESS
over_wireguard() {
	local host

	hosts_up
	for host in client server; do
		add_addresses "$host" "${host}0"
		mkdir -p "$SCRATCH/$host"
		env -C "$SCRATCH/$host" sh -euxc "$(recipe_text security key)" >"$SCRATCH/$host/public"
	done
	tunnel_up client server
	tunnel_up server client
	capture_slow_wire
	capture wg0

	LISTEN_ON=$1 ping_across client server "${INNER[server]}" -S 30000
	eventually grep -qa rdma-ping-2 "$SCRATCH/wg0.pcap"
	stop_jobs
	only_ciphertext_crossed "udp port 51820"
}

# Both hosts' whole subnet needs ESP, but only their first addresses have keys.
ipsec_up() {
	local host

	skip_on_debug_kernel "the debug kernel has no IPsec"
	bed_up
	for host in client server; do
		configure "$host" <<-EOF
			xfrm state add src ${IPV4[client]} dst ${IPV4[server]} proto esp spi 1000 $(cipher 1)
			xfrm state add src ${IPV4[server]} dst ${IPV4[client]} proto esp spi 2000 $(cipher 2)
			xfrm policy add src 192.0.2.0/24 dst 192.0.2.0/24 dir out tmpl proto esp
			xfrm policy add src 192.0.2.0/24 dst 192.0.2.0/24 dir in tmpl proto esp
		EOF
	done
}

# cipher KEY_NUMBER
cipher() {
	printf 'aead rfc4106(gcm(aes)) 0x%040x 128' "$1"
}

under_ipsec() {
	ipsec_up
	on server ip address add 192.0.2.3/24 dev server0
	capture_slow_wire
	LISTEN_ON=0.0.0.0 ping_across client server "${IPV4[server]}" -S 30000
	stop_jobs
	only_ciphertext_crossed esp
}

transfers_under_ipsec() {
	ipsec_up
	"$WEFT_SELFTESTS/transfer"
}

add_test wireguard over_wireguard "${INNER[server]}"
add_test wireguard_with_a_wildcard_listener over_wireguard 0.0.0.0
add_test under_ipsec
add_test transfers_under_ipsec
run_tests

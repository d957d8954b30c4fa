# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The test bed: two hosts, "client" and "server". Each is a network namespace
# weft-HOST with an interface HOST0 and an RDMA link rnic_HOST, and the two
# interfaces are the ends of a veth pair. lib/bed.c knows the same names.

declare -rA MAC=([client]=02:00:00:00:00:01 [server]=02:00:00:00:00:02)
declare -rA IPV4=([client]=192.0.2.1 [server]=192.0.2.2)
declare -rA IPV6=([client]=2001:db8::1 [server]=2001:db8::2)
declare -rA LINK_LOCAL=([client]=fe80::1 [server]=fe80::2)

# What every weft link is set to.
export WEFT_TRANSPORT=${WEFT_TRANSPORT:-tcp}

# How long anything prompt may take on a loaded, emulated machine, in seconds.
readonly PATIENCE=$((${WEFT_DEBUG_KERNEL:-0} ? 120 : 60))

on_debian_12() {
	[[ $(</etc/debian_version) == 12.* ]]
}

# eventually COMMAND...: polls until the command succeeds.
eventually() {
	local deadline=$((SECONDS + PATIENCE))

	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "waited $PATIENCE s for: $*" >&2
			return 1
		fi
		sleep 0.05
	done
}

# on HOST COMMAND...: unlike "ip netns exec" this keeps the first namespace's
# /sys, the only one that has a link's counters.
on() {
	nsenter --net="/run/netns/weft-$1" "${@:2}"
}

# start_on HOST COMMAND...: the same in the background; $! is the command.
start_on() {
	nsenter --net="/run/netns/weft-$1" "${@:2}" &
}

# configure HOST: runs the ip commands on standard input.
configure() {
	ip -netns "weft-$1" -batch -
}

# The hosts and the wire between them, with no address and no RDMA link.
hosts_up() {
	ip -batch - <<-EOF
		netns add weft-client
		netns add weft-server
		link add client0 address ${MAC[client]} netns weft-client type veth \
			peer server0 address ${MAC[server]} netns weft-server
	EOF
}

# add_addresses HOST INTERFACE
add_addresses() {
	configure "$1" <<-EOF
		link set lo up
		link set ${1}0 up
		link set $2 up
		address add ${IPV4[$1]}/24 dev $2
		address add ${IPV6[$1]}/64 dev $2 nodad
		address add ${LINK_LOCAL[$1]}/64 dev $2 nodad
	EOF
}

# add_neighbour HOST OTHER_HOST: rdma_resolve_addr() can miss an answer that
# comes as fast as on veth, and then sits out its whole timeout.
add_neighbour() {
	configure "$1" <<-EOF
		neighbour add ${IPV4[$2]} lladdr ${MAC[$2]} dev ${1}0
		neighbour add ${IPV6[$2]} lladdr ${MAC[$2]} dev ${1}0
		neighbour add ${LINK_LOCAL[$2]} lladdr ${MAC[$2]} dev ${1}0
	EOF
}

# add_link HOST INTERFACE [DRIVER]
add_link() {
	local driver=${3:-weft}

	[[ -d /sys/module/$driver ]] || modprobe "$driver"
	on "$1" rdma link add "rnic_$1" type "$driver" netdev "$2" || return
	if [[ $driver == weft && $WEFT_TRANSPORT != tcp ]]; then
		set_link "$1" transport "$WEFT_TRANSPORT"
	fi
}

has_link() {
	[[ -e /sys/class/infiniband/$1 ]]
}

no_link() {
	! has_link "$1"
}

# bed_up [CLIENT_DRIVER [SERVER_DRIVER]]
bed_up() {
	hosts_up &&
		add_addresses client client0 &&
		add_addresses server server0 &&
		add_neighbour client server &&
		add_neighbour server client &&
		add_link client client0 "${1:-weft}" &&
		add_link server server0 "${2:-weft}"
}

# Makes the wire carry packets of the MTU, with real checksums that are checked.
offloads_off() {
	local host

	for host in client server; do
		on "$host" ethtool -K "${host}0" rx off tx off tso off gso off gro off \
			tx-sctp-segmentation off >/dev/null || return
	done
}

# sctp_statistic HOST NAME: from the host's MIB; nothing if SCTP is not loaded.
sctp_statistic() {
	[[ ! -d /proc/net/sctp ]] || on "$1" cat /proc/net/sctp/snmp |
		awk -v name="$2" '$1 == name { print $2 }'
}

# Tells runner/run-suites that an SCTP pass was one. A host's MIB goes with it.
note_sctp_use() {
	if [[ $WEFT_TRANSPORT == sctp && $(sctp_statistic "$1" SctpInUnorderChunks) -gt 0 ]]; then
		: >/run/weft-sctp-was-used
	fi
}

# Removes whatever there is of the bed, and any other RDMA link.
bed_down() {
	local path

	for path in /sys/class/infiniband/*; do
		[[ ! -e $path ]] || rdma link delete "${path##*/}"
	done
	for path in /run/netns/weft-*; do
		[[ -e $path ]] || continue
		note_sctp_use "${path##*/weft-}"
		ip netns delete "${path##*/}"
	done
}

# counter HOST NAME
counter() {
	echo "$(<"/sys/class/infiniband/rnic_$1/ports/1/hw_counters/$2")"
}

# What both hosts have placed.
placed_bytes() {
	echo $(($(counter client rx_placed_bytes) + $(counter server rx_placed_bytes)))
}

# set_link HOST SETTING VALUE
set_link() {
	echo "$3" >"/sys/class/infiniband/rnic_$1/weft/$2"
}

# is_listening HOST PORT: asking ss about SCTP would load it, so this asks /proc.
is_listening() {
	[[ $(ss --net "weft-$1" -Hltn "sport = :$2") ]] && return
	[[ -d /proc/net/sctp ]] && on "$1" cat /proc/net/sctp/eps |
		awk -v port="$2" '$4 == 10 && $6 == port { found = 1 } END { exit !found }'
}

# ping_across FROM TO ADDRESS [RPING_OPTION...]: rping, with its data checked.
# The server listens on $LISTEN_ON, or else on that address.
ping_across() {
	local from=$1 to=$2 address=$3 port=7174 pings=3 output server
	local rping=(timeout "$PATIENCE" rping -V -C "$pings" -p "$port" "${@:4}")

	start_on "$to" "${rping[@]}" -s -a "${LISTEN_ON:-${address/\%$from/%$to}}"
	server=$!
	eventually is_listening "$to" "$port"
	output=$(on "$from" "${rping[@]}" -c -v -a "$address")
	wait "$server"
	# rping can exit with 0 after it has lost the connection.
	[[ $output == *"rdma-ping-$((pings - 1)):"* ]]
}

# run_program NAME [ARG...]: a whole suite that is one harness program.
run_program() {
	trap bed_down EXIT
	bed_up weft weft || exit
	"$WEFT_SELFTESTS/$1" "${@:2}" 2>&1
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A link, its interface, its namespace or the module goes away while in use, or
# the interface changes.

source selftests/lib/stream.sh

# Less than weft waits for an MPA reply, except where the kernel is too slow.
readonly REMOVAL_SECONDS=$((${WEFT_DEBUG_KERNEL:-0} ? 60 : 15))

# promptly COMMAND...
promptly() {
	local start=$SECONDS

	"$@"
	((SECONDS - start <= REMOVAL_SECONDS))
}

# removes HOSTS COMMAND...
removes() {
	local host

	"${@:2}"
	for host in $1; do
		eventually no_link "rnic_$host"
	done
}

# remove running|stopped HOSTS COMMAND...: the command removes those hosts' links.
remove() {
	local state=$1 hosts

	read -ra hosts <<<"$2"
	start_program stream "${hosts[@]}"
	[[ $state == running ]] || kill -STOP "$program"
	promptly removes "${@:2}"
	[[ $state == running ]] || kill -CONT "$program"
	program_succeeds
}

# The program's rdma_cm ids keep the namespaces alive, but nothing of weft's may.
namespaces_deleted() {
	start_program stream
	ip netns delete weft-client
	ip netns delete weft-server
	eventually has_placed_more_than "$(counter server rx_placed_bytes)"
	kill "$program"
	eventually no_link rnic_client
	eventually no_link rnic_server
}

# link_despite loans|prefetch|fault
link_despite() {
	start_program stubborn "$1"
	promptly removes server rdma link delete rnic_server
}

# exit_despite loans|fault|connect|destroy
exit_despite() {
	start_program stubborn "$1"
	kill "$program"
	promptly eventually program_is_gone
}

nothing_is_left() {
	[[ ! $(rdma resource show qp)$(rdma resource show mr) &&
		! $(ss --net weft-server -Hn "--$WEFT_TRANSPORT" state established state listening) ]]
}

# It is both ends of each connection, so it dies in every role.
killed_at_any_moment() {
	local seed=${WEFT_SEED:-1} round

	echo "WEFT_SEED=$seed"
	RANDOM=$seed
	bed_up
	for ((round = 0; round < 6 * ${WEFT_EFFORT:-1}; round++)); do
		"$WEFT_SELFTESTS/stream" &
		program=$!
		sleep "$((RANDOM % (WEFT_DEBUG_KERNEL ? 3000 : 600)))e-3"
		kill -KILL "$program"
		promptly eventually program_is_gone
		eventually nothing_is_left
	done
}

changes_are_survived() {
	local change

	start_program stream
	for change in "link set @ mtu 1280" "link set @ mtu 9000" \
		"address add 198.51.100.1/32 dev @" "address delete 198.51.100.1/32 dev @"; do
		echo "$change"
		configure client <<<"${change/@/client0}"
		configure server <<<"${change/@/server0}"
		traffic_goes_on
	done
	kill "$program"
}

add_test server_link remove running server rdma link delete rnic_server
add_test client_link remove running client rdma link delete rnic_client
add_test link_while_stopped remove stopped server rdma link delete rnic_server
add_test interface remove running "client server" on server ip link delete server0
add_test interface_while_stopped remove stopped "client server" on server ip link delete server0
add_test module remove running "client server" rmmod weft
add_test namespaces_deleted
add_test changes_are_survived
add_test killed_at_any_moment
add_test exit_despite_connecting exit_despite connect
add_test exit_despite_destroying exit_despite destroy
# These do not depend on the transport.
if [[ $WEFT_TRANSPORT == tcp ]]; then
	add_test module_while_stopped remove stopped "client server" rmmod weft
	add_test link_despite_loans link_despite loans
	add_test link_despite_a_prefetch link_despite prefetch
	add_test link_despite_a_fault link_despite fault
	add_test exit_despite_loans exit_despite loans
	add_test exit_despite_a_fault exit_despite fault
fi
run_tests

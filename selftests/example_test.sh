#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# tools/examples/weftcp copies files, and recovers from a NAK on one connection.

source selftests/lib/suite.sh

readonly PORT=7471 WINDOW=$((1 << 20))
readonly WEFTCP=(timeout 120 weftcp)

after_each_test() {
	bed_down
}

# start_receiver OUTPUT: sets $receiver.
start_receiver() {
	start_on server "${WEFTCP[@]}" receive "${IPV4[server]}" $PORT >"$1" 2>"$SCRATCH/messages"
	receiver=$!
	eventually is_listening server $PORT
}

send() {
	on client "${WEFTCP[@]}" send "${IPV4[server]}" $PORT
}

# prepare SIZE
prepare() {
	bed_up
	head -c "$1" /dev/urandom >"$SCRATCH/original"
	start_receiver "$SCRATCH/copy"
}

expect_copy() {
	wait "$receiver" || { cat "$SCRATCH/messages"; false; }
	cmp "$SCRATCH/original" "$SCRATCH/copy"
	same "$(counter client connections) $(counter server connections)" "1 1"
	same "$(counter client tx_terminates) $(counter server tx_terminates)" "0 0"
}

# copies SIZE
copies() {
	prepare "$1"
	send <"$SCRATCH/original"
	expect_copy
}

has_copied() {
	(($(stat -c %s "$SCRATCH/copy") >= $1))
}

# The receiver's other region is its receive buffer.
has_withdrawn() {
	[[ $(on server rdma resource show mr dev rnic_server) != *"mrlen $WINDOW "* ]]
}

# Stalls in the middle of the second window, until the receiver has given up on it.
stalling_input() {
	local before=$((WINDOW + 200000))

	head -c $before "$SCRATCH/original"
	eventually has_copied $WINDOW
	eventually has_withdrawn
	tail -c +$((before + 1)) "$SCRATCH/original"
}

recovers_from_a_nak() {
	prepare $((3 * WINDOW + 12345))
	stalling_input | send
	expect_copy
	# A slow machine may stall the sender of its own accord, and draw more.
	(($(counter server tx_naks) >= 1))
	same "$(counter client rx_naks)" "$(counter server tx_naks)"
}

# A window takes longer than the receiver waits at first.
over_a_slow_path() {
	prepare $WINDOW
	on client tc qdisc add dev client0 root netem rate 6mbit
	send <"$SCRATCH/original"
	expect_copy
	(($(counter server tx_naks) >= 1))
}

a_file_that_is_not_saved_fails_both_ends() {
	bed_up
	start_receiver /dev/full
	refused "lost the connection" send <<<text
	wait "$receiver" || same $? 1
	grep "No space left" "$SCRATCH/messages"
}

a_plain_peer_is_refused() {
	prepare 1
	set_link client extensions off
	refused "does not have weft's extensions" send <"$SCRATCH/original"
}

add_test an_empty_file copies 0
add_test whole_windows copies $((2 * WINDOW))
add_test recovers_from_a_nak
add_test over_a_slow_path
add_test a_file_that_is_not_saved_fails_both_ends
add_test a_plain_peer_is_refused
run_tests

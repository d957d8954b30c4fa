#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# What is placed from behind a packet that is held back, and what is not.

source selftests/lib/bed.sh

# TCP must send all that a test posts without hearing an ACK. After a timeout it would
# send only the held packet, so a pause between two posts must not bring one.
open_windows() {
	configure "$1" <<<"route add ${IPV4[$2]} dev ${1}0 initcwnd 200 initrwnd 200 rto_min 1s" &&
		on "$1" sysctl -q net.ipv4.tcp_rmem="4096 2097152 4194304" \
			net.ipv4.tcp_wmem="4096 2097152 4194304"
}

trap bed_down EXIT
bed_up && offloads_off && open_windows client server && open_windows server client || exit
"$WEFT_SELFTESTS/placement" "$@" 2>&1

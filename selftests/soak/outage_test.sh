#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The path goes for good under traffic. Both ends must give up, and flush.

source selftests/lib/stream.sh

no_connections() {
	[[ ! $(ss --net weft-client -Hn "--$WEFT_TRANSPORT" state established) ]]
}

# outage running|stopped IP_COMMAND
outage() {
	start_program stream
	[[ $1 == running ]] || kill -STOP "$program"
	configure server <<<"$2"
	eventually no_connections
	[[ $1 == running ]] || kill -CONT "$program"
	program_succeeds
}

for state in running stopped; do
	add_test "interface_down_while_$state" outage "$state" "link set server0 down"
	add_test "address_removed_while_$state" outage "$state" \
		"address delete ${IPV4[server]}/24 dev server0"
done
run_tests

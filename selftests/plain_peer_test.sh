#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Extensions asked of a peer that has none: weft with extensions off, and siw.

source selftests/lib/suite.sh

after_each_test() {
	bed_down
	[[ ! -d /sys/module/siw ]] || rmmod siw
}

# try_plain_peer PLAIN_HOST CLIENT_DRIVER SERVER_DRIVER
try_plain_peer() {
	[[ $* != *siw* ]] || needs_siw
	bed_up "$2" "$3"
	[[ $2 != "$3" ]] || set_link "$1" extensions off
	PLAIN_HOST=$1 "$WEFT_SELFTESTS/plain_peer"
}

add_test extensions_off_at_the_server try_plain_peer server weft weft
add_test extensions_off_at_the_client try_plain_peer client weft weft
if [[ $WEFT_TRANSPORT == tcp ]]; then
	add_test siw_is_the_server try_plain_peer server weft siw
	add_test siw_is_the_client try_plain_peer client siw weft
fi
run_tests

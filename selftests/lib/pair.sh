# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For a command that selftests/vm/pair runs in two guests.

if [[ $WEFT_SIDE == client ]]; then
	readonly SELF=192.0.2.1 PEER=192.0.2.2 PEER_SIDE=server
else
	readonly SELF=192.0.2.2 PEER=192.0.2.1 PEER_SIDE=client
fi

# meet NAME: returns once both sides have called it. Each name serves once.
# The guest's time limit bounds the wait, and a side that fails ends the run.
meet() {
	: >"$WEFT_MEETING/$1.$WEFT_SIDE"
	until [[ -e $WEFT_MEETING/$1.$PEER_SIDE ]]; do
		sleep 0.2
	done
}

# Each test has a port of its own, which also names its meetings.
port=7000

listens() {
	[[ $(rdma resource show cm_id) == *LISTEN*":$port "* ]]
}

# serve COMMAND...: the other side goes on even if this fails to listen.
serve() {
	local server

	"$@" &
	server=$!
	eventually listens || kill "$server" || true
	meet "listening-$port"
	wait "$server"
}

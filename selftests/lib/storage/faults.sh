# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Steps for storage_test that break something under verified I/O.

# survives COMMAND...: no request fails, and I/O goes on afterwards.
survives() {
	start_ledger
	"$@"
	await_progress
	finish_ledger
}

# The same, and the command must have cost a connection.
reconnects() {
	local before

	before=$(connections)
	survives "$@"
	(($(connections) > before))
}

# filter RULE...: for the packets that arrive at either host.
filter() {
	nft -f - <<-EOF
		table ip weft {
			chain input {
				type filter hook input priority 0
				$(printf 'iifname { client0, server0 } %s\n' "$@")
			}
		}
	EOF
	: >"$SCRATCH/filtered"
}

filter_has_matched() {
	[[ $(nft list table ip weft) == *"counter packets "[1-9]* ]]
}

mend_wire() {
	if [[ -e $SCRATCH/filtered ]]; then
		nft delete table ip weft
		rm "$SCRATCH/filtered"
	fi
	plug server
}

# nftables cannot make an ABORT, but SCTP sends one from a port that is closed.
reset_by_filter() {
	local port=${SERVER_PORT[$PROTOCOL]} closed=9

	filter 'tcp flags & rst == 0 counter reject with tcp reset' \
		"sctp dport $port sctp dport set $closed" \
		"sctp sport $closed counter sctp sport set $port"
	eventually filter_has_matched
	mend_wire
}

# unplug_for SECONDS
unplug_for() {
	ip link set server0 down
	sleep "$1"
	mend_wire
}

# drop_for SECONDS: the carrier stays.
drop_for() {
	filter drop
	sleep "$1"
	mend_wire
}

restart_server() {
	# nfsd never frees a request that comes while it stops, and then no link can be deleted.
	[[ $PROTOCOL != nfs ]] || filter 'tcp flags == syn drop' 'sctp chunk init exists drop'
	"${PROTOCOL}_unserve"
	mend_wire
	"${PROTOCOL}_serve"
}

replace_link() {
	rdma link delete "rnic_$1"
	link_up "$1"
}

# A target's listener and its SRP port go with the link.
replace_link_and_restart() {
	rdma link delete rnic_server
	"${PROTOCOL}_unserve"
	link_up server
	"${PROTOCOL}_serve"
}

controller_reset() {
	local controller=(/sys/class/nvme/*)

	reconnects nvme reset "/dev/${controller[0]##*/}"
}

connection_killed() { reconnects reset_by_filter; }
link_cut() { survives unplug_for 1; }
target_restarted() { reconnects restart_server; }
server_link_replaced() { reconnects replace_link_and_restart; }

# Longer than NVMe-oF and iSER wait for a keep-alive.
link_cut_for_long() { survives unplug_for 12; }
silence() { survives drop_for 12; }

# NVMe-oF and SRP remove the disk with the link, so there requests may fail.
client_link_replaced() {
	if [[ $PROTOCOL == nfs || $PROTOCOL == iser ]]; then
		survives replace_link client
		return
	fi
	start_ledger --may-fail
	replace_link client
	finish_ledger
	eventually is_gone "$VOLUME"
	"${PROTOCOL}_attach"
	verified_io
}

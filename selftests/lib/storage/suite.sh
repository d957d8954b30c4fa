# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For suites that run the kernel's storage protocols. Each protocol has
# PROTOCOL_serve and _unserve for the server, and _attach and _detach for the
# client; attaching sets $VOLUME to the client's view of $BACKING.

source selftests/lib/suite.sh
source selftests/lib/storage/bed.sh
source selftests/lib/storage/nvme.sh
source selftests/lib/storage/nfs.sh
source selftests/lib/storage/scsi.sh
source selftests/lib/storage/workloads.sh
source selftests/lib/storage/faults.sh

declare -A OPTION=(
	[client]=weft [server]=weft [transport]=tcp [crc]=on
	[srq]=off	# NVMe-oF: the target shares a receive queue
	[poll]=0	# NVMe-oF: polled queues
	[inline]=4096	# NVMe-oF: how much of a write travels with its command
	[version]=4.2	# NFS
)

# Each of these holds resources on every RDMA link, also in later suites.
readonly STORAGE_MODULES=(nvme_rdma nvmet_rdma ib_iser ib_isert ib_srp ib_srpt)

no_queue_pairs() {
	[[ ! $(rdma resource show qp) ]]
}

# Both the links' counters and the veth's must have seen the traffic.
weft_carried_it() {
	local host placed

	for host in client server; do
		runs_weft "$host" || continue
		placed=$(counter "$host" rx_placed_bytes)
		((placed > 0 && $(received_by "$host") - RECEIVED[$host] >= placed))
		same "$(counter "$host" rx_crc_errors)" 0
	done
}

received_by() {
	echo "$(<"/sys/class/net/${1}0/statistics/rx_bytes")"
}

uses_transport() {
	local sockets

	sockets=$(ss -Hn "--${OPTION[transport]}")
	echo "$sockets"
	[[ $sockets == *ESTAB*"${IPV4[server]}"* ]]
}

set_options() {
	local pair

	for pair; do
		[[ -v OPTION[${pair%=*}] ]]
		OPTION[${pair%=*}]=${pair#*=}
	done
}

links_and_store_up() {
	declare -gA RECEIVED=([client]=$(received_by client) [server]=$(received_by server))
	link_up client
	link_up server
	store_up
}

# storage_test PROTOCOL STEP[,STEP...] [OPTION=VALUE...]
storage_test() {
	local step

	PROTOCOL=$1
	if [[ $1 == nfs && $* == *transport=sctp* ]] && on_debian_12; then
		skip "in Linux 6.1 two links cannot share a wildcard SCTP port"
	fi
	[[ $* != *=siw* ]] || needs_siw
	set_options "${@:3}"
	links_and_store_up
	"${PROTOCOL}_serve"
	"${PROTOCOL}_attach"
	uses_transport
	for step in ${2//,/ }; do
		echo "step: $step"
		"$step"
	done
	"${PROTOCOL}_detach"
	"${PROTOCOL}_unserve"
	eventually no_queue_pairs
	weft_carried_it
}

# Takes what storage_test does, and names the test so.
add_storage_test() {
	add_test "$*" storage_test "$@"
}

# Only a test that failed leaves more than the links and the store.
after_each_test() {
	mend_wire
	release_memory
	! mountpoint -q $MOUNT || umount --force --lazy $MOUNT
	nvme_detach
	iser_detach
	srp_detach
	nvme_unserve
	nfs_unserve
	iser_unserve
	srp_unserve
	store_down
	bed_down
}

end_storage_suite() {
	local fabric module

	for fabric in "$LIO"/{iscsi,srpt}; do
		[[ ! -d $fabric ]] || rmdir "$fabric"
	done
	for module in "${STORAGE_MODULES[@]}"; do
		[[ ! -d /sys/module/$module ]] || rmmod "$module"
	done
	wire_down
	rm -r "$SCRATCH"
}

begin_storage_suite() {
	trap end_storage_suite EXIT
	wire_up
}

run_storage_tests() {
	run_tests begin_storage_suite
}

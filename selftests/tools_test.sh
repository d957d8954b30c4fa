#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Stock programs run unmodified: ibv_devinfo, rping, ucmatose and perftest.

source selftests/lib/suite.sh

readonly PORT=18515
# On the debug kernel SCTP itself moves only a few megabytes a minute, if the host is busy.
readonly LARGE_ITERATIONS=$((${WEFT_DEBUG_KERNEL:-0} ? 20 : 200))

# field NAME: its value in the ibv_devinfo output on standard input.
field() {
	awk -v name="$1:" '$1 == name { print $2; exit }'
}

devinfo() {
	local info name
	local -A expected=(
		[transport]=iWARP [state]=PORT_ACTIVE [link_layer]=Ethernet
		[max_sge]=32 [max_sge_rd]=32 [max_qp_wr]=32768
		[max_qp_rd_atom]=128 [max_qp_init_rd_atom]=128
		[max_msg_sz]=0x80000000
	)

	info=$(on server ibv_devinfo -v -d rnic_server)
	for name in "${!expected[@]}"; do
		same "$name $(field "$name" <<<"$info")" "$name ${expected[$name]}"
	done
}

# client_and_server PROGRAM [OPTION...] -- [CLIENT_OPTION...]
client_and_server() {
	local common=() server

	while [[ $1 != -- ]]; do
		common+=("$1")
		shift
	done
	start_on server timeout "$PATIENCE" "${common[@]}" -p "$PORT"
	server=$!
	eventually is_listening server "$PORT"
	on client timeout "$PATIENCE" "${common[@]}" -p "$PORT" "${@:2}"
	wait "$server"
}

many_connections() {
	local before

	before=$(counter server connections)
	client_and_server ucmatose -c 8 -C 10 -S 1000 -- -s "${IPV4[server]}"
	same $(($(counter server connections) - before)) 8
}

# perftest PROGRAM SIZE ITERATIONS [OPTION...]
perftest() {
	local size=$2 iterations=$3 before chunks sizing=(-s "$2")

	if [[ $* == *--write_with_imm* ]] && on_debian_12; then
		skip "perftest 4.5 has no --write_with_imm"
	fi
	# An atomic has one size, which may not be given.
	[[ $1 != ib_atomic_* ]] || sizing=()
	before=$(placed_bytes) chunks=$(counter server rx_chunks)
	client_and_server "$1" -R -F "${sizing[@]}" -n "$iterations" "${@:4}" \
		-- "${IPV4[server]}" >"$SCRATCH/report"
	cat "$SCRATCH/report"
	# A time is infinite if perftest could not calibrate its clock.
	grep -Eq "^ *$size +[0-9]+ +([0-9.]+|inf) " "$SCRATCH/report"
	if [[ $1 == ib_atomic_* ]]; then
		(($(counter server rx_chunks) - chunks >= iterations))
	else
		(($(placed_bytes) - before >= size * iterations))
	fi
}

add_test ibv_devinfo devinfo
add_test rping ping_across client server "${IPV4[server]}"
add_test rping_largest ping_across client server "${IPV4[server]}" -S 65535
add_test ucmatose many_connections
for verb in write read send; do
	add_test "${verb}_bw" perftest "ib_${verb}_bw" 65536 "$LARGE_ITERATIONS"
	add_test "${verb}_lat" perftest "ib_${verb}_lat" 64 100
	add_test "${verb}_bw_bidirectional" perftest "ib_${verb}_bw" 20000 "$LARGE_ITERATIONS" -b
done
add_test atomic_bw perftest ib_atomic_bw 8 200
add_test atomic_bw_compare_and_swap perftest ib_atomic_bw 8 200 -A CMP_AND_SWAP
add_test atomic_lat perftest ib_atomic_lat 8 100
# One QP: on iWARP perftest credits a receive to the QP that posted it, and so stalls with two.
add_test send_bw_srq perftest ib_send_bw 4096 1024 --use-srq
add_test send_bw_srq_small perftest ib_send_bw 64 1024 --use-srq
add_test send_lat_srq perftest ib_send_lat 64 100 --use-srq
add_test write_bw_immediate perftest ib_write_bw 4096 200 --write_with_imm
add_test write_lat_immediate perftest ib_write_lat 64 100 --write_with_imm
add_test write_bw_small_lists perftest ib_write_bw 64 2048 -l 16 -q 2
add_test read_bw_events perftest ib_read_bw 4096 200 -e
add_test send_lat_events perftest ib_send_lat 64 100 -e
run_tests bed_up

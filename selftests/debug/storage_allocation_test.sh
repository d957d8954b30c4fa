#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A kernel user's queues and regions cannot be had. Needs the debug kernel.
# One pass: these objects do not depend on the transport.

source selftests/lib/storage/suite.sh
source selftests/lib/injector.sh

readonly FAILSLAB=/sys/kernel/debug/failslab
# Both ends' first queue, and the first of the host's regions.
readonly ALLOCATIONS=70

# fail_allocation NTH: allocation.c says why the interval grows.
fail_allocation() {
	local interval

	interval=$(<$FAILSLAB/interval)
	echo $(((interval == 1 ? 0 : interval) + $1)) >$FAILSLAB/interval
	echo 1 >$FAILSLAB/times
	echo 100 >$FAILSLAB/probability
}

connecting_without_memory() {
	local nth refused=0

	nvme_detach
	aim_at_weft
	echo 6 >$FAILSLAB/stacktrace-depth
	for ((nth = 1; nth <= ALLOCATIONS; nth++)); do
		fail_allocation $nth
		nvme connect "${NVME_ADDRESS[@]}" --nqn $NQN || ((++refused))
		disarm
		same "$(<$FAILSLAB/times)" 0
		nvme_detach
		eventually no_queue_pairs
	done
	echo 32 >$FAILSLAB/stacktrace-depth
	((refused > ALLOCATIONS / 4))
	nvme_attach
}

add_storage_test nvme connecting_without_memory,verified_io
run_storage_tests

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Each allocation that weft makes, or has made, fails in turn. Needs the debug kernel.

source selftests/lib/bed.sh

readonly INJECTORS=(/sys/kernel/debug/{failslab,fail_page_alloc})

# Only calls from weft's own code fail, be they in a system call, a worker or a softirq.
aim_at_weft() {
	local injector addresses

	mapfile -t addresses < <(awk '$2 ~ /^[tT]$/ && $4 == "[weft]" { print $1 }' /proc/kallsyms |
		sort)
	for injector in "${INJECTORS[@]}"; do
		echo "0x${addresses[0]}" >"$injector/require-start" &&
			echo "0x${addresses[-1]}" >"$injector/require-end" &&
			echo N >"$injector/ignore-gfp-wait" &&
			echo 0 >"$injector/verbose" || return
	done
	echo 0 >/sys/kernel/debug/fail_page_alloc/min-order
}

# A test that fails may have left them on.
finish() {
	echo 0 | tee "${INJECTORS[@]/%//probability}" >/dev/null
	bed_down
}

trap finish EXIT
bed_up && aim_at_weft || exit
"$WEFT_SELFTESTS/allocation" "$@" 2>&1

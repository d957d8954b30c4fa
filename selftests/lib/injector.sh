# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The debug kernel's fault injectors.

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

disarm() {
	echo 0 | tee "${INJECTORS[@]/%//probability}" >/dev/null
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The test machine passes on what a command does, and fails when it should.

cd "$(dirname "$0")/../../.." || exit
source selftests/vm/lib/machine.sh
source selftests/runner/ktap.sh

# build_faults FLAVOUR: sets $faults to the module, which the guest can see.
build_faults() {
	local objects

	need_kernel "$1"
	objects=$work/faults-${kernel##*-}
	mkdir -p "$objects"
	cp -p selftests/vm/tests/faults/{Kbuild,faults.c} "$objects"
	make_in_root "the faulty module" -C "$kernel/build" M="$objects" modules
	faults=$objects/weft.ko
}

# ends STATUS PATTERN ARGUMENT...: PATTERN must be on standard error.
ends() {
	local status=0 errors

	errors=$(selftests/vm/run "${@:3}" 2>&1 >/dev/null) || status=$?
	echo "$errors"
	same "$1" "$status" && grep -qE -- "$2" <<<"$errors"
}

passes_everything_through() {
	# shellcheck disable=SC2016
	local arguments=("two words" "" "it's" '"$HOME" `id` \n' $'a\nb\377' '*' --debug)
	local share="$scratch/a, b" status=0

	mkdir "$share"
	# shellcheck disable=SC2016
	selftests/vm/run --cpus 3 --share "$share" bash -c '
		sleep infinity &
		printf "%s\0" "$@"; seq 200000
		echo "$PWD $(nproc) $UID" >"$0/facts"
		echo complaint >/dev/stderr' "$share" "${arguments[@]}" \
		>"$scratch/stdout" 2>"$scratch/stderr" || status=$?

	cat "$scratch/stderr"
	same 0 "$status" &&
		cmp <(printf '%s\0' "${arguments[@]}"; seq 200000) "$scratch/stdout" &&
		same complaint "$(tail -n 1 "$scratch/stderr")" &&
		same "$checkout 3 0" "$(<"$share/facts")"
}

# The client fails last, so the ping has passed if its status comes through.
joins_two_guests() {
	local status=0

	# shellcheck disable=SC2016
	selftests/vm/pair --cpus 1 bash -ec 'source selftests/lib/pair.sh
		meet booted
		ping -c 1 -w 30 "$PEER"
		meet pinged
		[[ $WEFT_SIDE == server ]] || exit 42' || status=$?
	same 42 "$status"
}

# One CPU keeps scheduling while the other keeps patching the scheduler.
survives_patching() {
	# shellcheck disable=SC2016
	selftests/vm/run --emulate bash -ec '
		taskset -c 1 perf bench sched pipe -l 1000000000 &
		taskset -pc 0 $$
		for ((i = 0; i < 1000; i++)); do
			echo $((i % 2)) >/proc/sys/kernel/sched_schedstats
		done
		kill $!'
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
select_guest trixie
need_root
need_work_directory

check "an unknown guest is refused" ends 125 "unknown guest 'sid'.*trixie" --guest sid true
check "a bad number is refused" ends 125 "needs a positive number" --timeout soon true
check "arguments, output and files pass through" passes_everything_through
check "a failing command fails the run" ends 42 oops sh -c 'echo oops >&2; exit 42'
check "a stuck command fails the run" ends 124 "process [0-9]+: sleep" --timeout 2 sleep 1000
check "two guests reach each other, and either fails the run" joins_two_guests
check "an emulated kernel survives patching itself" survives_patching

build_faults debian
check "a kernel warning fails the run" \
	ends 125 "FAILED.*WARNING.*faults_init" insmod "$faults" warn=1
check "so does one while unloading, with no panic" ends 125 "FAILED.*WARNING.*faults_exit" \
	sh -c "sysctl kernel.panic_on_warn=0 && insmod '$faults' warn_on_unload=1"
check "a hung kernel fails the run" \
	ends 125 "FAILED: the guest hung" --cpus 1 --timeout 2 insmod "$faults" hang=1

build_faults debug
check "a leak fails the run" ends 125 "FAILED.*(leak|unreferenced)" --debug insmod "$faults" leak=1
finish

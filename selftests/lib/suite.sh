# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For suites written in shell. A test is a command, which runs in a subshell
# that stops at the first failure; its output is shown only if it fails.

# shellcheck source=/dev/null
source "$WEFT_SELFTESTS/ktap_helpers.sh"
source selftests/lib/bed.sh

TEST_NAMES=()
TEST_COMMANDS=()

# An argument to the suite picks the tests whose names match it.
readonly TEST_FILTER=${1:-.}

# add_test NAME [COMMAND...]: the command defaults to the name.
add_test() {
	local name=$1

	[[ $name =~ $TEST_FILTER ]] || return 0
	(($# == 1)) || shift
	TEST_NAMES+=("$name")
	TEST_COMMANDS+=("${*@Q}")
}

# A suite may redefine this, to undo what a test did.
after_each_test() {
	:
}

# same SEEN EXPECTED
same() {
	[[ $1 == "$2" ]] && return
	echo "got '$1', not '$2'"
	return 1
}

# refused MESSAGE COMMAND...: the command fails, and says so in these words.
refused() {
	local output

	if output=$("${@:2}" 2>&1); then
		echo "not refused: ${*:2}"
		return 1
	fi
	[[ $output == *"$1"* ]] || same "$output" "$1"
}

# skip REASON: ends a test that this guest's programs cannot run.
skip() {
	echo "$1" >"$SKIP_NOTE"
	exit 0
}

# skip_on_debug_kernel REASON
skip_on_debug_kernel() {
	((!${WEFT_DEBUG_KERNEL:-0})) || skip "$1"
}

# siw's own locking trips lockdep, which then checks nothing else.
needs_siw() {
	skip_on_debug_kernel "siw does not pass lockdep"
}

stop_jobs() {
	local job

	for job in $(jobs -p); do
		kill "$job" 2>/dev/null || continue
		kill -CONT "$job" 2>/dev/null || true
	done
	wait
}

# start_test INDEX: $! is the test.
start_test() {
	(
		set -eE -o pipefail
		shopt -s inherit_errexit
		trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
		trap stop_jobs EXIT
		SKIP_NOTE=$SCRATCH/$1.skip
		eval "${TEST_COMMANDS[$1]}"
	) >"$SCRATCH/$1.log" 2>&1 &
}

# finish_test INDEX PID
finish_test() {
	if ! wait "$2"; then
		sed 's/^/# /' "$SCRATCH/$1.log"
		ktap_test_fail "${TEST_NAMES[$1]}"
	elif [[ -e $SCRATCH/$1.skip ]]; then
		ktap_test_skip "${TEST_NAMES[$1]}: $(<"$SCRATCH/$1.skip")"
	else
		ktap_test_pass "${TEST_NAMES[$1]}"
	fi
}

# begin_suite [SETUP_COMMAND...]
begin_suite() {
	SCRATCH=$(mktemp -d)
	trap 'bed_down; rm -r "$SCRATCH"' EXIT
	ktap_print_header
	ktap_set_plan "${#TEST_NAMES[@]}"
	"${@:-true}" || ktap_exit_fail_msg "failed: $*"
}

# run_tests [SETUP_COMMAND...]: runs the tests one by one, and exits.
# shellcheck disable=SC2120
run_tests() {
	local i

	begin_suite "$@"
	for i in "${!TEST_NAMES[@]}"; do
		start_test "$i"
		finish_test "$i" $!
		after_each_test
	done
	ktap_finished
}

# The same for tests that mostly sleep: they all run at once.
run_tests_together() {
	local i pids=()

	begin_suite "$@"
	for i in "${!TEST_NAMES[@]}"; do
		start_test "$i"
		pids+=($!)
	done
	for i in "${!TEST_NAMES[@]}"; do
		finish_test "$i" "${pids[i]}"
	done
	ktap_finished
}

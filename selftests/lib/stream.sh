# shellcheck shell=bash
#
# For suites that disturb a bed while traffic runs on it.

source selftests/lib/suite.sh

after_each_test() {
	bed_down
}

# start_program NAME [ARG...]: on a new bed, until it prints a line; sets $program.
start_program() {
	bed_up
	: >"$SCRATCH/ready"
	"$WEFT_SELFTESTS/$1" "${@:2}" >"$SCRATCH/ready" &
	program=$!
	eventually test -s "$SCRATCH/ready"
}

has_placed_more_than() {
	(($(counter server rx_placed_bytes) > $1))
}

# More than the sockets could have held.
traffic_goes_on() {
	eventually has_placed_more_than $(($(counter server rx_placed_bytes) + (5 << 20)))
}

program_is_gone() {
	[[ ! -e /proc/$program ]]
}

program_succeeds() {
	eventually program_is_gone
	wait "$program"
}

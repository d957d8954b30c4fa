#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The fuzzers of selftests/fuzz/, for $WEFT_FUZZ_RUNS inputs each. They load no
# module, so they run on the host. What they learn stays in build/fuzz/.

cd "$(dirname "$0")/../../.." || exit
source selftests/runner/ktap.sh
source selftests/vm/lib/host.sh

readonly OUT=$PWD/build/fuzz RUNS=${WEFT_FUZZ_RUNS:-25000000} SEED=${WEFT_SEED:-$((RANDOM + 1))}

# fuzz NAME LONGEST_INPUT: a failure names the file that repeats it.
fuzz() {
	mkdir -p "$OUT/$1-corpus"
	# With a large corpus, the entropic schedule takes more time than the code under test.
	if ! "$OUT/$1" -runs="$RUNS" -seed="$SEED" -max_len="$2" -timeout=20 -entropic=0 \
		-artifact_prefix="$OUT/$1-" "$OUT/$1-corpus" 2>"$OUT/$1.log"; then
		tail -n 60 "$OUT/$1.log"
		return 1
	fi
	grep DONE "$OUT/$1.log" | sed 's/^/# /' >&3
}

exec 3>&1
install_host_packages clang libclang-rt-dev libc6-dev
echo "# WEFT_SEED=$SEED"
# Those of an older source must not stand in for ones that do not build.
rm -f "$OUT"/{wire,engine,tcp,sctp}
check "the fuzzers build" make -s -C selftests/fuzz -j "$(nproc)" O="$OUT"
check "the parsers" fuzz wire 600
check "the engine" fuzz engine 400
check "the TCP receiver" fuzz tcp 200
check "the SCTP receiver" fuzz sctp 200
finish

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Each allocation that weft makes, or has made, fails in turn. Needs the debug kernel.

source selftests/lib/bed.sh
source selftests/lib/injector.sh

# A test that fails may have left them on.
finish() {
	disarm
	bed_down
}

trap finish EXIT
bed_up && aim_at_weft || exit
"$WEFT_SELFTESTS/allocation" "$@" 2>&1

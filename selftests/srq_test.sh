#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Shared receive queues.

source selftests/lib/bed.sh

# SCTP copies what it sends.
[[ $WEFT_TRANSPORT == tcp ]] || set -- -T a_send_that_is_taken_back_holds_up_no_other "$@"
run_program srq "$@"

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A scripted peer says the wrong thing at each step of start-up and teardown.

source selftests/lib/bed.sh

[[ $WEFT_TRANSPORT == sctp ]] || set -- -T malformed_session_control "$@"
run_program wire_steps "$@"

/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* As much of the kernel as the fuzzed layers use, for one thread in user space. */
#include "basics.h"
#include "containers.h"
#include "context.h"
#include "net.h"
#include "verbs.h"

/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory whose page faults never end. */
#ifndef SELFTESTS_TRAP_H
#define SELFTESTS_TRAP_H

#include "lib/buffer.h"

/*
 * @buffer is whole pages that nothing has touched. Returns a userfaultfd, which
 * has a message for each fault; closing it lets them all finish.
 */
int trap_faults(struct buffer buffer);

#endif

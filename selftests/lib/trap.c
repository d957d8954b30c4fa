// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/trap.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

int trap_faults(struct buffer buffer)
{
	int fd = must_open(syscall(SYS_userfaultfd, O_NONBLOCK));
	struct uffdio_register range = {
		{ (uintptr_t)buffer.data, buffer.size }, .mode = UFFDIO_REGISTER_MODE_MISSING,
	};

	must(ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }));
	must(ioctl(fd, UFFDIO_REGISTER, &range));
	return fd;
}

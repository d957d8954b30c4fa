# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Builds the programs that the suites run. Every .c file here, in debug/ and in
# soak/ is one program; lib/ is linked into each.
#
#   make O=<dir> KSELFTEST=<kernel source>/tools/testing/selftests \
#        DESTDIR=<stage> install
#
# CPPFLAGS and LDFLAGS say where the provider is, if it is not installed.

ifeq ($(and $(O),$(KSELFTEST)),)
$(error Set O to a build directory and KSELFTEST to the kernel's selftests)
endif

INSTALL_DIR := $(DESTDIR)/usr/libexec/weft/selftests

CFLAGS ?= -O2 -g
override CFLAGS += -std=gnu2x -Wall -Wextra -Werror -pthread
override CPPFLAGS += -D_GNU_SOURCE= -I. -I../include/uapi -isystem $(KSELFTEST) -MMD -MP
override CPPFLAGS += $(shell $(CC) -E -include infiniband/verbs.h -x c /dev/null | \
	grep -q ibv_wr_flush && echo -DHAVE_WR_FLUSH)
LDLIBS := -lweft -lrdmacm -libverbs

LIBRARY := $(patsubst %.c,$(O)/%.o,$(wildcard lib/*.c))
PROGRAMS := $(patsubst %.c,$(O)/%,$(wildcard *.c debug/*.c soak/*.c))

.PHONY: all install
all: $(PROGRAMS)

install: $(PROGRAMS)
	install -C -D -t $(INSTALL_DIR) $^

$(PROGRAMS): %: %.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/%.o: %.c Makefile ../tools/provider/weftdv.h
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

-include $(LIBRARY:.o=.d) $(PROGRAMS:=.d)

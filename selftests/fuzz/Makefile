# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Builds the fuzzers from the driver's own source:
#
#   make O=<dir>
#
# Each kernel header that the source asks for is an empty file. What it would
# have declared is in kernel/, which is included before everything.

ifeq ($(O),)
$(error Set O to a build directory)
endif

DRIVER := ../../drivers/infiniband/sw/weft
# stand_ins.c replaces those that need real address spaces or CPUs.
SOURCES := $(filter-out %/pager.c %/ring.c %/relay.c, \
	$(wildcard $(addprefix $(DRIVER)/,wire/*.c mem/*.c queue/*.c engine/*.c cm/negotiate.c)))
OBJECTS := $(SOURCES:$(DRIVER)/%.c=$(O)/driver/%.o) $(O)/stand_ins.o
# The transports' receivers have judge.c in the engine's place.
RECEIVER := $(filter $(O)/driver/wire/%,$(OBJECTS)) $(O)/driver/transport/spans.o \
	$(O)/stand_ins.o $(O)/judge.o $(O)/skb.o
REAL_HEADERS := linux/types.h linux/errno.h rdma/weft-abi.h
EMPTY_HEADERS := $(addprefix $(O)/empty/,$(filter-out $(REAL_HEADERS),$(sort $(shell \
	sed -n 's/^.include <\(.*\)>/\1/p' $(DRIVER)/*.h $(DRIVER)/*/*.[ch]))))

CC := clang
# As in the kernel, pointers may alias and signed numbers wrap.
CFLAGS := -std=gnu11 -O2 -g -Wall -Werror -fno-strict-aliasing -fno-strict-overflow \
	-Wno-gnu -Wno-c2x-extensions -Wno-missing-braces \
	-fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
# Tracing comparisons halves the speed, and pays only where there are constants to guess.
TRACING := -fno-sanitize-coverage=trace-cmp
$(O)/wire.o: TRACING :=
$(O)/driver/wire/%.o: TRACING :=
$(O)/driver/cm/%.o: TRACING :=
CPPFLAGS := -I$(DRIVER) -I../../include/uapi -I$(O)/empty -include kernel/all.h -MMD -MP

FUZZERS := $(addprefix $(O)/,wire engine tcp sctp)

.PHONY: all
.SECONDARY:
all: $(FUZZERS)

$(O)/wire: $(OBJECTS)
$(O)/engine: $(OBJECTS) $(O)/memory.o $(O)/peer.o
$(O)/tcp: $(RECEIVER) $(O)/tcp_socket.o $(addprefix $(O)/driver/transport/tcp_,rx.o early.o)
$(O)/sctp: $(RECEIVER) $(addprefix $(O)/driver/transport/sctp_,rx.o deliver.o)

$(FUZZERS): %: %.o
	$(CC) $(CFLAGS) -o $@ $^

$(O)/driver/%.o: $(DRIVER)/%.c Makefile | $(EMPTY_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(TRACING) -c -o $@ $<

$(O)/%.o: %.c Makefile | $(EMPTY_HEADERS)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(TRACING) -c -o $@ $<

$(EMPTY_HEADERS):
	@mkdir -p $(@D)
	@touch $@

-include $(wildcard $(O)/*.d $(O)/driver/*/*.d)

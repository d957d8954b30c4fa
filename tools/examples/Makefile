# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# CPPFLAGS and LDFLAGS say where the provider is, if it is not installed.

O ?= ../../build/examples
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

all: $(O)/weftcp

$(O)/%: %.c ../provider/weftdv.h
	@mkdir -p $(@D)
	$(CC) -std=gnu2x -Wall -Wextra -Werror $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< \
		-lweft -lrdmacm -libverbs

install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(O)/weftcp

.PHONY: all install

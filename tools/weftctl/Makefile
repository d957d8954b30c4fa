# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

O ?= ../../build/weftctl
PREFIX ?= /usr
MANDIR ?= $(PREFIX)/share/man
CFLAGS ?= -O2 -g

libraries := libmnl json-c libibverbs librdmacm
objects := $(patsubst %.c,$(O)/%.o,$(wildcard *.c))
program := $(DESTDIR)$(PREFIX)/bin/weftctl
manual := $(DESTDIR)$(MANDIR)/man8/weftctl.8
completion := $(DESTDIR)$(PREFIX)/share/bash-completion/completions/weftctl

all: $(O)/weftctl

$(O)/%.o: %.c $(wildcard *.h) ../provider/release.h | libraries
	@mkdir -p $(@D)
	$(CC) -std=gnu2x -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Werror \
		-D_GNU_SOURCE -I.. $$(pkg-config --cflags $(libraries)) $(CPPFLAGS) $(CFLAGS) \
		-c -o $@ $<

$(O)/weftctl: $(objects)
	$(CC) $(LDFLAGS) -o $@ $^ $$(pkg-config --libs $(libraries))

libraries:
	@pkg-config --exists $(libraries) || { \
		echo "weftctl needs pkg-config and the headers of $(libraries). Debian, Ubuntu:"; \
		echo "apt install pkgconf libmnl-dev libjson-c-dev libibverbs-dev librdmacm-dev"; \
		exit 1; } >&2

install: all
	install -D $(O)/weftctl $(program)
	install -D -m 644 man/weftctl.8 $(manual)
	install -D -m 644 completion.sh $(completion)

uninstall:
	rm -f $(program) $(manual) $(completion)

.PHONY: all libraries install uninstall

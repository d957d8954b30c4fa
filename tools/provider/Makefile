# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Builds libweft. libibverbs keeps its provider headers private and changes their
# layout, so this needs the source of the very rdma-core that is installed.

O ?= ../../build/provider
PREFIX ?= /usr
LIBDIR ?= $(shell pkg-config --variable=libdir libibverbs)
MANDIR ?= $(PREFIX)/share/man
SYSCONFDIR ?= /etc
CFLAGS ?= -O2 -g

ifneq ($(MAKECMDGOALS),uninstall)
ifeq ($(wildcard $(RDMA_CORE_SRC)/libibverbs/driver.h),)
$(error Set RDMA_CORE_SRC to the source of the installed rdma-core: "apt-get source rdma-core" fetches it)
endif
release := $(shell sed -n 's/^set.PACKAGE_VERSION "\([0-9]*\).*/\1/p' $(RDMA_CORE_SRC)/CMakeLists.txt)
endif

abi := ../../include/uapi/rdma/weft-abi.h
core := $(O)/rdma-core-$(release)
private_abi = $(shell sed -n 's/^#define IBVERBS_PABI_VERSION //p' $(core)/include/config.h)
objects := $(patsubst %.c,$(O)/%.o,$(wildcard *.c))

weft_cflags := -std=gnu2x -fPIC -Wall -Wextra -Wno-unused-parameter -Wmissing-prototypes -Werror \
	-D_GNU_SOURCE -DRDMA_CORE_RELEASE=$(release) \
	$(shell grep -qs ibv_wr_flush $(RDMA_CORE_SRC)/libibverbs/verbs.h && echo -DHAVE_WR_FLUSH) \
	-I../../include/uapi -I$(O)/include -isystem $(core)/include

all: $(O)/libweft.so.1

$(core)/include/kernel-abi/ib_user_verbs.h:
	@mkdir -p $(core)
	cmake -GNinja -S $(RDMA_CORE_SRC) -B $(core) -DNO_MAN_PAGES=1 -DNO_PYVERBS=1 \
		>$(core)/log 2>&1 || { cat $(core)/log; false; }
	ninja -C $(core) kern-abi >/dev/null

$(O)/include/kernel-abi/weft-abi.h: $(abi)
	@mkdir -p $(@D)
	python3 $(RDMA_CORE_SRC)/buildlib/make_abi_structs.py $< $@

$(O)/%.o: %.c $(wildcard *.h) $(O)/include/kernel-abi/weft-abi.h \
	  $(core)/include/kernel-abi/ib_user_verbs.h
	$(CC) $(weft_cflags) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/libweft.so.1: $(objects) libweft.map
	$(CC) -shared -Wl,-soname,$(@F) -Wl,--version-script=libweft.map -Wl,-z,defs $(LDFLAGS) \
		-o $@ $(objects) -libverbs

# One file is both the provider that libibverbs loads and the library behind weftdv.h.
install: all
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $(O)/libweft.so.1
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/infiniband weftdv.h
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man3 man/*.3
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man7 man/*.7
	install -d $(DESTDIR)$(LIBDIR)/libibverbs
	ln -sf libweft.so.1 $(DESTDIR)$(LIBDIR)/libweft.so
	ln -sf ../libweft.so.1 $(DESTDIR)$(LIBDIR)/libibverbs/libweft-rdmav$(private_abi).so
	install -d $(DESTDIR)$(SYSCONFDIR)/libibverbs.d
	echo 'driver weft' >$(DESTDIR)$(SYSCONFDIR)/libibverbs.d/weft.driver

uninstall:
	rm -f $(DESTDIR)$(LIBDIR)/libweft.so* $(DESTDIR)$(LIBDIR)/libibverbs/libweft-rdmav*.so \
		$(DESTDIR)$(PREFIX)/include/infiniband/weftdv.h \
		$(DESTDIR)$(MANDIR)/man[37]/weftdv* $(DESTDIR)$(SYSCONFDIR)/libibverbs.d/weft.driver

.PHONY: all install uninstall

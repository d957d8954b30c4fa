# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

KDIR ?= /lib/modules/$(shell uname -r)/build

# The kernel that the headers are for.
release = $(or $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' \
	"$(KDIR)/include/generated/utsrelease.h" 2>/dev/null),$(shell uname -r))
installed_module = $(DESTDIR)/lib/modules/$(release)/updates/weft.ko
depmod = $(if $(DESTDIR),,depmod $(release))

# Starts a command that needs rdma-core's source, which is fetched unless it was named.
with_rdma_core = source=$(if $(RDMA_CORE_SRC),"$(abspath $(RDMA_CORE_SRC))",$$( \
	tools/packaging/rdma-core-source build/rdma-core)) &&
make_provider = $(with_rdma_core) $(MAKE) -C tools/provider RDMA_CORE_SRC="$$source"

.PHONY: module provider weftctl all install uninstall deb demo test lint soak fuzz coverage bench \
	clean help
# Each step can still run its own jobs at once.
.NOTPARALLEL:

module:
	@test -f "$(KDIR)/Makefile" || { \
		echo "No kernel headers in $(KDIR)."; \
		echo "Install them (Debian, Ubuntu: apt install linux-headers-$$(uname -r)),"; \
		echo "or name them with KDIR=. 'make demo' and 'make test' need none."; \
		exit 1; } >&2
	$(MAKE) -C "$(KDIR)" M="$(CURDIR)" modules

provider:
	+@$(make_provider)

weftctl:
	$(MAKE) -C tools/weftctl

# The module is last, since it takes longest and the others need more packages.
all: weftctl provider module

install: all
	install -D -m 644 weft.ko "$(installed_module)"
	$(depmod)
	+@$(make_provider) install
	$(MAKE) -C tools/weftctl install
	@echo "Installed. Add a link with: rdma link add weft0 type weft netdev INTERFACE"

uninstall:
	rm -f "$(installed_module)"
	$(depmod)
	$(MAKE) -C tools/provider uninstall
	$(MAKE) -C tools/weftctl uninstall

deb:
	@$(with_rdma_core) RDMA_CORE_SRC="$$source" tools/packaging/build-deb build/deb

demo:
	@selftests/vm/run tools/demo

test:
	@selftests/run $(ARGS)

lint:
	@selftests/run lint

soak:
	@selftests/run --soak $(ARGS)

fuzz:
	@selftests/run selftests/soak/host/fuzz_test.sh

coverage:
	@selftests/run --coverage $(ARGS)

bench:
	@selftests/vm/run $(if $(KVM),,--emulate) --cmpxchg16b --timeout 14400 \
		tools/bench/run $(ARGS)

# Works without kernel headers, unlike kbuild's own.
clean:
	rm -rf build probed Module.symvers modules.order
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' \) -exec rm {} +

help:
	@echo 'make           build weft.ko for the running kernel, or for KDIR='
	@echo 'make provider  build the libibverbs provider in build/provider'
	@echo 'make weftctl   build weftctl in build/weftctl'
	@echo 'make all       build those three'
	@echo 'make install   install them, as root; make uninstall removes them'
	@echo 'make deb       build a DKMS and a user-space package in build/deb'
	@echo 'make demo      boot a guest, load weft, and run rping and perftest'
	@echo 'make test      lint, KUnit and the selftests; ARGS=--help for less'
	@echo 'make lint      lint alone'
	@echo 'make soak      the long selftests'
	@echo 'make fuzz      the fuzzers alone, which make soak also runs'
	@echo 'make coverage  which of the driver the tests run'
	@echo 'make bench     weft beside siw and rxe; ARGS=--help for less'
	@echo 'make clean     remove what was built in the checkout'

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# User space builds without a warning with the host's compiler and CMake, which
# may be much newer than the guests'.

cd "$(dirname "$0")/../.." || exit
source selftests/runner/ktap.sh
source selftests/vm/lib/host.sh

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# build PART [ARGUMENT...]
build() {
	make -s -j "$(nproc)" -C "tools/$1" O="$scratch/$1" DESTDIR="$scratch" "${@:2}" install
}

build_provider() {
	local source

	source=$(tools/packaging/rdma-core-source build/rdma-core) &&
		build provider RDMA_CORE_SRC="$source" LIBDIR=/usr/lib
}

install_host_packages build-essential cmake ninja-build pkgconf python3 \
	libibverbs-dev librdmacm-dev libmnl-dev libjson-c-dev
echo "# $(cc --version | head -n 1); $(cmake --version | head -n 1)"
check "the provider builds" build_provider
check "the examples build" \
	build examples CPPFLAGS="-I$scratch/usr/include" LDFLAGS="-L$scratch/usr/lib"
check "weftctl builds" build weftctl
check "weftctl runs" "$scratch/usr/bin/weftctl" --help
finish

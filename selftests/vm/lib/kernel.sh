# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A kernel made ready to boot. Debian's and the debug kernel end up alike:
#
#   vmlinuz, initramfs
#   release    its "uname -r"
#   build      what to build modules against; the link resolves inside the root
#   modules/   uncompressed, because xz is slow under emulation; siw among them

BOOT_MODULES="virtio_pci virtio_blk virtio_console 9pnet_virtio 9p crc32c_generic ext4"
readonly SIW_PARAMETERS="try_gso mpa_crc_required peer_to_peer"
# Of Debian's 4,000 modules; fewer make depmod quick enough for every build.
readonly DEBIAN_MODULES='arch|crypto|lib|net|fs/(9p|configfs|ext4|fuse|nfs|nfsd|overlayfs|xfs)|'\
'drivers/(block|char/virtio|infiniband/(core|sw|ulp)|nvme|scsi/sd_mod|target|virtio)|'\
'drivers/net/([^/]*:|bonding|ethernet/intel/e1000e|ipvlan|vxlan|wireguard)'

# need_kernel debian|debug: sets $kernel to such a directory.
need_kernel() {
	local flavour=$1 recipe siw_source

	if [[ $guest == trixie ]]; then
		need_linux_source
	elif [[ $flavour == debug ]]; then
		die "there is no debug kernel for $guest"
	fi
	recipe=$(declare -f add_siw add_initramfs add_retranslate
		cat "$vm_dir"/{boot/initramfs-init,retranslate/*}
		echo "${root##*/} $BOOT_MODULES $SIW_PARAMETERS")
	if [[ $flavour == debug ]]; then
		need_debug_build
		cached kernel "$guest-debug-kernel" "installing the debug kernel and siw" \
			install_debug_kernel "$recipe" "${debug_build##*/}"
	else
		# siw builds only for the kernel that it came with.
		[[ -d $root/linux ]] && siw_source=$root/linux || siw_source=$linux
		linux=$siw_source cached kernel "$guest-debian-kernel" \
			"installing Debian's kernel and siw" \
			install_debian_kernel "$recipe" "$DEBIAN_MODULES"
	fi
}

install_debian_kernel() {
	local out=$1 release

	release=$(basename "$root"/modules/*)
	echo "$release" >"$out/release"
	cp "$root/tree/boot/vmlinuz-$release" "$out/vmlinuz"
	ln -s "/usr/src/linux-headers-$release" "$out/build"

	mkdir "$out/modules"
	cd "$root/modules/$release" || return
	cp modules.order modules.builtin modules.builtin.modinfo "$out/modules"
	grep -E "^kernel/($DEBIAN_MODULES)" modules.dep | tr -s ': ' '\n' | sort -u |
		xargs cp --parents -t "$out/modules"
	in_root find "$out/modules" -name '*.xz' -exec unxz {} +

	add_siw "$out"
	add_initramfs "$out"
}

install_debug_kernel() {
	local out=$1

	cp "$debug_build/include/config/kernel.release" "$out/release"
	cp "$debug_build/arch/x86/boot/bzImage" "$out/vmlinuz"
	ln -s "$debug_build" "$out/build"
	in_root make -C "$debug_build" MODLIB="$out/modules" DEPMOD=true modules_install
	rm "$out/modules/build"

	add_siw "$out"
	add_initramfs "$out"
}

# Debian does not build siw, and siw fixes its settings at compile time.
add_siw() {
	local out=$1 siw=$1/siw name

	cp -r "$linux/drivers/infiniband/sw/siw" "$siw"
	for name in $SIW_PARAMETERS; do
		sed -i "s/const bool $name;/bool $name;/" "$siw/siw.h" "$siw/siw_main.c"
		echo "module_param($name, bool, 0644);" >>"$siw/siw_main.c"
	done
	echo "module_param(mpa_version, byte, 0644);" >>"$siw/siw_main.c"
	in_root make -C "$out/build" -j"$(nproc)" M="$siw" CONFIG_RDMA_SIW=m modules
	in_root strip --strip-debug -o "$out/modules/kernel/siw.ko" "$siw/siw.ko"
	rm -r "$siw"
}

add_initramfs() {
	local out=$1 files=$1/initramfs.d index=$1/index release module order=10

	release=$(<"$out/release")
	mkdir -p "$files"/{dev,modules,root} "$index/lib/modules"
	cp "$root/tree/usr/bin/busybox" "$files/"
	cp "$vm_dir/boot/initramfs-init" "$files/init"

	ln -s "$out/modules" "$index/lib/modules/$release"
	in_root depmod -b "$index" "$release"
	# shellcheck disable=SC2086
	in_root modprobe -d "$index" -S "$release" --show-depends -a $BOOT_MODULES >"$index/needed"
	while read -r module; do
		cp "$module" "$files/modules/$((order++))-${module##*/}"
	done < <(awk '$1 == "insmod" && !seen[$2]++ { print $2 }' "$index/needed")

	[[ $architecture != amd64 ]] || add_retranslate "$out" "$files/modules"

	in_root env -C "$files" sh -c 'find . | cpio -o -H newc -R 0:0' >"$out/initramfs"
	rm -r "$files" "$index"
}

# add_retranslate KERNEL DESTINATION
add_retranslate() {
	local objects=$1/retranslate

	cp -r "$vm_dir/retranslate" "$objects"
	in_root make -C "$1/build" M="$objects" modules
	in_root strip --strip-debug -o "$2/retranslate.ko" "$objects/retranslate.ko"
	rm -r "$objects"
}

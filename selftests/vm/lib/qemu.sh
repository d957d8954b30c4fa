# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Starts QEMU, with no network but a wire to one other guest.

# qemu64, because -cpu max emulates "rep movsb" and CRC32 several times slower.
# With RDRAND the kernel's generator is ready at once.
readonly TCG_OPTIONS=(-accel "tcg,thread=multi" -cpu "qemu64,+rdrand")
# With QEMU 7.2's vector instructions, the kernel gets TCP's checksums wrong.
readonly S390X_OPTIONS=(-accel "tcg,thread=multi" -cpu "qemu,vx=off,vxeh=off")
readonly KVM_OPTIONS=(-accel kvm -cpu host)
# setpriv ties QEMU's life to ours, however we end.
readonly TIED=(setpriv --pdeathsig KILL)
readonly QEMU_OPTIONS=(-nodefaults -no-user-config -display none -nic none -no-reboot)
# Routing PCI interrupts by ACPI takes the debug kernel half a minute a device.
readonly KERNEL_OPTIONS="quiet mitigations=off no_timer_check tsc=reliable \
panic=-1 oops=panic panic_on_warn=1 log_buf_len=4M pci=noacpi"

# /dev/kvm can open and still hang the guest, above all in a nested machine.
# With no root to mount, a kernel that boots to its end panics and QEMU exits.
kvm_works() {
	local answer log

	[[ -r /dev/kvm && -w /dev/kvm ]] || return
	answer=$cache/kvm-$({ uname -nrv; qemu-system-x86_64 --version; } | digest)
	if [[ ! -s $answer ]]; then
		say "trying KVM"
		log=$(timeout --foreground -s KILL 10 "${TIED[@]}" qemu-system-x86_64 \
			"${QEMU_OPTIONS[@]}" "${KVM_OPTIONS[@]}" -smp 2 -m 1G -serial stdio \
			-kernel "$kernel/vmlinuz" -append "console=ttyS0 $KERNEL_OPTIONS" \
			</dev/null 2>&1) || log=
		if [[ $log == *"Unable to mount root"* ]]; then echo yes; else echo no; fi >"$answer"
	fi
	[[ $(<"$answer") == yes ]]
}

# An emulated TSC is the host's. On a busy host the guest can misjudge its rate threefold.
host_tsc_khz() { awk '$1 == "bogomips" { printf "%d", $3 * 500; exit }' /proc/cpuinfo; }

# QEMU splits its options at commas.
escaped() { echo "${1//,/,,}"; }

# The server may have a cache to fill before it listens.
readonly LINK_SECONDS=3600
network_options=()

# add_network server|client SOCKET: the server listens, and the client waits for that.
add_network() {
	local listens=on number=2 deadline=$((SECONDS + LINK_SECONDS))

	if [[ $1 == client ]]; then
		listens=off number=1
		until [[ -S $2 ]]; do
			((SECONDS < deadline)) || die "no guest listens on $2"
			sleep 0.1
		done
	fi
	network_options+=(-netdev "stream,id=wire,server=$listens,addr.type=unix,addr.path=$(escaped "$2")"
		-device "virtio-net,netdev=wire,mac=02:00:00:00:00:0$number")
}

# add_card MODEL: a NIC with no wire.
add_card() { network_options+=(-device "$1,romfile="); }

# start_qemu RUN ACCELERATOR CPUS MEMORY SHARE...
# RUN is the directory that boot/init describes. Sets $qemu_pid.
start_qemu() {
	local run=$1 accelerator=$2 cpus=$3 memory=$4 options channel share number=0
	local virtfs=local,security_model=none,multidevs=remap machine=x86_64 console=ttyS0
	shift 4

	if [[ $architecture == s390x ]]; then
		machine=s390x console=ttysclp0 options=("${S390X_OPTIONS[@]}")
	elif [[ $accelerator == auto ]] && kvm_works; then
		options=("${KVM_OPTIONS[@]}")
	else
		# A second CPU is not safe before retranslate.ko is loaded. boot/init starts it.
		options=("${TCG_OPTIONS[@]}") console+=" maxcpus=1 tsc_early_khz=$(host_tsc_khz)"
		# QEMU 7.2's cmpxchg16b can set any flag, such as the trap or the direction flag.
		[[ $cmpxchg16b ]] || console+=" clearcpuid=cx16"
	fi

	# Files never block, so nothing is in flight when QEMU is stopped.
	options+=(-device virtio-serial)
	for channel in stdout stderr verdict; do
		: >"$run/$channel"
		options+=(-chardev "file,id=$channel,append=on,path=$(escaped "$run/$channel")"
			-device "virtserialport,chardev=$channel,nr=$((++number))")
	done

	options+=(-virtfs "$virtfs,mount_tag=run,readonly=on,path=$(escaped "$run")"
		-virtfs "$virtfs,mount_tag=cache,readonly=on,path=$(escaped "$cache")")
	number=0
	for share; do
		options+=(-virtfs "$virtfs,mount_tag=share$((number++)),path=$(escaped "$share")")
	done

	: >"$run/console"
	TMPDIR=$run "${TIED[@]}" "qemu-system-$machine" "${QEMU_OPTIONS[@]}" \
		"${options[@]}" "${network_options[@]}" -smp "$cpus" -m "$memory" \
		-chardev "file,id=console,path=$(escaped "$run/console")" -serial chardev:console \
		-drive "if=virtio,format=raw,snapshot=on,file=$(escaped "${image:-$root/image}")" \
		-kernel "$kernel/vmlinuz" -initrd "$kernel/initramfs" \
		-append "console=$console $KERNEL_OPTIONS" </dev/null >"$run/qemu.log" 2>&1 &
	qemu_pid=$!
}

stop_qemu() {
	[[ -n ${qemu_pid-} ]] || return 0
	kill "$qemu_pid" 2>/dev/null || true
	wait "$qemu_pid" || true
	qemu_pid=
}

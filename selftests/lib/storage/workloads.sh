# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Steps for storage_test that move data and verify it.

readonly HUGE_PAGES=/proc/sys/vm/nr_hugepages

# placed HOST: bytes that have reached it, by weft's count if it runs weft.
placed() {
	if runs_weft "$1"; then counter "$1" rx_placed_bytes; else received_by "$1"; fi
}

# moves BYTES COMMAND...: the command sends at least so much each way.
moves() {
	local client server

	client=$(placed client) server=$(placed server)
	"${@:2}"
	(($(placed client) - client >= $1 && $(placed server) - server >= $1))
}

# run_fio FILE OPTION...: each job writes at random, then reads it all back.
run_fio() {
	fio --filename="$1" --ioengine=libaio --direct=1 --rw=randwrite --verify=xxhash \
		--verify_fatal=1 --verify_state_save=0 --randrepeat=0 --stonewall \
		--disk_util=0 --gtod_reduce=1 --clocksource=clock_gettime "${@:2}"
}

mixed_sizes() {
	moves $((8 << 20)) run_fio "$VOLUME" \
		--name=small --bsrange=512-16k --iodepth=128 --size=2m \
		--name=large --bssplit=64k/30:1m/40:4m/30 --iodepth=8 --size=12m
}

every_size() {
	local size depth jobs=()

	for size in 512 4096 4608 16384 65536 $((1 << 20)) $((4 << 20)); do
		for depth in 1 16 128; do
			jobs+=(--name="$size-$depth" --bs="$size" --iodepth="$depth"
				--size=$((size < 1 << 20 ? size * 256 : 16 << 20)))
		done
	done
	moves $((128 << 20)) run_fio "$VOLUME" "${jobs[@]}"
}

largest_and_deepest() {
	moves $((512 << 20)) run_fio "$VOLUME" --name=deepest --bs=4m --iodepth=128 --size=512m
}

polled() {
	local queues=(/sys/block/nvme*/mq/*)

	same "${#queues[@]}" $(($(nproc) + OPTION[poll]))
	moves $((1 << 20)) run_fio "$VOLUME" --name=polled --ioengine=io_uring --hipri \
		--bsrange=512-32k --iodepth=32 --size=2m
}

shares_receives() {
	[[ $(rdma resource show srq dev rnic_server) ]]
}

discover() {
	[[ $(nvme discover "${NVME_ADDRESS[@]}") == *"subnqn:  $NQN"* ]]
}

admin_commands() {
	[[ $(nvme id-ctrl "$VOLUME") == *"subnqn    : $NQN"* ]]
	head -c 4096 /dev/urandom | dd of="$VOLUME" oflag=direct bs=4096 iflag=fullblock
	blkdiscard --force --length 4096 "$VOLUME"
	cmp -n 4096 "$BACKING" /dev/zero
}

# make_files DIRECTORY COUNT LARGE_MIB: odd sizes, from empty to beyond a Send.
make_files() {
	local i text

	mkdir -p "$1"
	head -c $(($3 << 20 | 4321)) /dev/urandom >"$1/large"
	text=$(head -c 9000 "$1/large" | base64)
	for ((i = 0; i < $2; i++)); do
		echo -n "${text:i:i * 397 % 9001}" >"$1/a-name-that-is-long-enough-to-fill-replies-$i"
	done
}

# files [COUNT [LARGE_MIB]]: NFS itself, or ext4 on a block device.
files() {
	local tree=$SCRATCH/tree

	rm -rf "$tree"
	make_files "$tree" "${1:-40}" "${2:-4}"
	make_file_system
	cp -r "$tree" "$MOUNT/"
	remount
	diff -r "$tree" "$MOUNT/tree"
	[[ $PROTOCOL != nfs ]] || diff -r "$tree" "$STORE/tree"
	end_file_system
}

many_files() {
	files 400 32
}

# Blocks of 1 KiB, because the journal then keeps copies of them in slabs.
make_file_system() {
	[[ $PROTOCOL != nfs ]] || return 0
	mkdir -p "$MOUNT"
	mkfs.ext4 -qF -b 1024 -N 2048 -J size=2 -E nodiscard "$VOLUME" 200M
	mount -t ext4 "$VOLUME" "$MOUNT"
}

# The client forgets what it has cached.
remount() {
	umount "$MOUNT"
	if [[ $PROTOCOL == nfs ]]; then nfs_attach; else mount -t ext4 "$VOLUME" "$MOUNT"; fi
}

end_file_system() {
	[[ $PROTOCOL != nfs ]] || return 0
	umount "$MOUNT"
	e2fsck -fn "$BACKING"
}

# NFS takes direct I/O at any offset, and pads it to four bytes.
unaligned() {
	local size

	head -c 1500001 /dev/urandom >"$SCRATCH/odd"
	for size in 4099 70001 1048573; do
		dd if="$SCRATCH/odd" of="$MOUNT/$size" bs=$size seek=3B oflag=direct
		dd if="$MOUNT/$size" bs=$size skip=3B iflag=direct | cmp - "$SCRATCH/odd"
		cmp -i 3:0 "$STORE/$size" "$SCRATCH/odd"
	done
}

# start_ledger [OPTION...]: verified I/O in the background; see ledger.c.
start_ledger() {
	: >"$SCRATCH/ledger"
	"$WEFT_SELFTESTS/ledger" "$@" "$VOLUME" "$BACKING" >"$SCRATCH/ledger" &
	LEDGER=$!
	await_progress
}

ledger_has_passed() {
	local lines

	mapfile lines <"$SCRATCH/ledger"
	((${#lines[@]} > $1))
}

# The next report may be of writes that had completed already.
await_progress() {
	eventually ledger_has_passed $(($(wc -l <"$SCRATCH/ledger") + 1))
}

finish_ledger() {
	kill -USR1 "$LEDGER"
	eventually is_gone "/proc/$LEDGER/fd/*"
	wait "$LEDGER"
}

verified_io() {
	start_ledger
	finish_ledger
}

connections() {
	if runs_weft client; then counter client connections; else counter server connections; fi
}

# nfsd listens on the wildcard, so an SCTP client soon probes the host's other addresses.
stays_connected() {
	sleep 2
	verified_io
	same "$(connections)" 1
}

changing_pages() {
	local before

	before=$(connections)
	start_ledger --scribble
	await_progress
	finish_ledger
	same "$(connections)" "$before"
	# Unless pages went by reference, this showed nothing about that path.
	if [[ ${OPTION[crc]} == off && ${OPTION[transport]} == tcp ]]; then
		(($(counter server tx_referenced_bytes) > 0))
	fi
}

# With inline=16384 one Send holds a command, from a slab, and the write's pages.
slab_buffers() {
	local before

	before=$(counter client tx_referenced_bytes)
	head -c 256K /dev/urandom >"$SCRATCH/inline"
	dd if="$SCRATCH/inline" of="$VOLUME" bs=16k oflag=direct
	cmp -n 256K "$SCRATCH/inline" "$BACKING"
	(($(counter client tx_referenced_bytes) - before >= 256 << 10))
}

# statistic FILE NAME
statistic() {
	awk -v name="$2" '$1 == name || $1 == name ":" { print $2 }' "$1"
}

# In KiB. MemAvailable leaves out the free pages that each CPU keeps, which can be many.
available_memory() {
	awk '$1 == "MemAvailable:" { sum += $2 } $1 == "count:" { sum += 4 * $2 }
	     END { print sum }' /proc/meminfo /proc/zoneinfo
}

# leave_memory MIB: huge pages take the rest, at once and beyond reclaim's reach.
leave_memory() {
	echo 3 >/proc/sys/vm/drop_caches
	echo $((($(available_memory) / 1024 - $1) / 2)) >$HUGE_PAGES
}

release_memory() {
	echo 0 >$HUGE_PAGES
}

# Writes more through the page cache than there is memory to hold.
write_under_pressure() {
	local scanned killed

	head -c 256M /dev/urandom >"$SCRATCH/pressure"
	leave_memory 96
	scanned=$(statistic /proc/vmstat pgscan_file) killed=$(statistic /proc/vmstat oom_kill)
	dd if="$SCRATCH/pressure" of="$VOLUME" bs=1M conv=notrunc,fsync
	(($(statistic /proc/vmstat pgscan_file) - scanned > (64 << 20) / 4096))
	same "$(statistic /proc/vmstat oom_kill)" "$killed"
	cmp -n 256M "$SCRATCH/pressure" "$VOLUME"
	release_memory
}

# The server shares this memory, and must need no more of it.
memory_pressure() {
	fallocate -l 256M "$BACKING"
	write_under_pressure
	cmp -n 256M "$SCRATCH/pressure" "$BACKING"
	rm "$SCRATCH/pressure"
}

#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Plain iWARP with siw, in both roles, with and without CRC; and Wireshark's
# verdict on that traffic.
# One pass: siw has only TCP.

source selftests/lib/suite.sh

# In Linux 6.1 siw holds root to this limit too.
ulimit -l unlimited

after_each_test() {
	bed_down
	[[ ! -d /sys/module/siw ]] || rmmod siw
}

capture_has_ended() {
	[[ $(tcpdump -nr "$1" 'tcp[tcpflags] & (tcp-fin | tcp-rst) != 0' 2>/dev/null) ]]
}

# capture NAME COMMAND...: records the one connection that the command makes.
capture() {
	local file=$SCRATCH/$1.pcap tcpdump

	start_on server tcpdump -Z root -U --immediate-mode -s 16384 -B 8192 -i server0 -w "$file" tcp
	tcpdump=$!
	eventually test -e "$file"
	"${@:2}"
	eventually capture_has_ended "$file"
	kill "$tcpdump"
	wait "$tcpdump"
}

# with_siw WEFT_HOST on|off
with_siw() {
	local host=$1 crc=$2

	needs_siw
	modprobe siw mpa_crc_required="$([[ $crc == on ]] && echo 1 || echo 0)"
	if [[ $host == client ]]; then
		bed_up weft siw
	else
		bed_up siw weft
	fi
	set_link "$host" crc "$crc"

	capture "$host-$crc" "$WEFT_SELFTESTS/interop" -t sample
	"$WEFT_SELFTESTS/interop" -T sample
	ping_across client server "${IPV4[server]}"
	same "$(counter "$host" connections) $(counter "$host" extended_connections)" "4 0"
}

# One line for each connection and direction: its MPA frame, the opcodes, and
# what tshark thinks of the CRCs.
summarize() {
	awk '
		/^Transmission Control Protocol/ { flow = $6 $9 }
		/^    (Request|Reply) frame header/ { role[flow] = $1 }
		/= OpCode: / { seen[flow, $NF] = 1 }
		/Good CRC32/ { crc[flow] = " good" }
		END {
			for (flow in role) {
				line = role[flow]
				for (opcode = 0; opcode < 16; opcode++)
					if ((flow, sprintf("(0x%x)", opcode)) in seen)
						line = line " " opcode
				print line crc[flow]
			}
		}' | sort
}

# tshark starts slowly, so it gets the four captures in one file.
tshark_decodes_it() {
	local captures=("$SCRATCH"/{client,server}-{on,off}.pcap) decoded=$SCRATCH/decoded

	needs_siw
	mergecap -a -w "$SCRATCH/all" "${captures[@]}"
	# For the log of a failure.
	tcpdump -nr "$SCRATCH/all"
	# The payload is random, and must not be taken for some protocol. A veth can reorder.
	tshark -n -r "$SCRATCH/all" -V -O iwarp_mpa,iwarp_ddp_rdmap \
		-o tcp.reassemble_out_of_order:TRUE \
		--disable-protocol rpcordma --disable-protocol smb_direct >"$decoded"
	same "$(sed -En '/Malformed|Bad CRC|Expert Info/p' "$decoded")" ""
	same "$(summarize <"$decoded")" \
		"$(printf '%s\n' {Reply,Request}" 0 1 2 3"{,," good"," good"})"
}

for crc in on off; do
	add_test "weft_connects_to_siw_crc_$crc" with_siw client "$crc"
	add_test "siw_connects_to_weft_crc_$crc" with_siw server "$crc"
done
add_test tshark_decodes_it
run_tests

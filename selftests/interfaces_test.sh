#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A link works on any IP interface, with any kind of address, in any namespace.

source selftests/lib/suite.sh

declare -rA UNDERLAY=([client]=198.51.100.1 [server]=198.51.100.2)

after_each_test() {
	bed_down
	[[ $(rdma system show) == "netns shared"* ]] ||
		eventually rdma system set netns shared 2>&1 | sed 's/^/# /'
}

# Left to themselves, the first two add an interface to the first namespace.
load_drivers() {
	modprobe dummy numdummies=0 && modprobe bonding max_bonds=0 && modprobe tun
}

# stack KIND HOST OTHER_HOST: the ip commands for an interface above the veth.
stack() {
	local name=$1$2 lower=${2}0

	case $1 in
	vlan) echo "link add $name link $lower type vlan id 7" ;;
	macvlan) echo "link add $name link $lower type macvlan" ;;
	bridge | bond)
		echo "link add $name type $1"
		echo "link set $lower master $name"
		;;
	ipip)
		echo "address add ${UNDERLAY[$2]}/24 dev $lower"
		echo "link add $name type ipip local ${UNDERLAY[$2]} remote ${UNDERLAY[$3]}"
		;;
	esac
}

stacked() {
	local kind=$1 host

	hosts_up
	stack "$kind" client server | configure client
	stack "$kind" server client | configure server
	for host in client server; do
		add_addresses "$host" "$kind$host"
		add_link "$host" "$kind$host"
	done
	eventually on client ping -q -c 1 -W 0.2 "${IPV4[server]}"
	ping_across client server "${IPV4[server]}" -S 30000
}

ipv6() {
	bed_up
	ping_across client server "${IPV6[server]}"
	ping_across client server "${LINK_LOCAL[server]}%client0"
}

loopback() {
	hosts_up
	configure server <<<"link set lo up"
	# As Documentation/install.rst asks of Linux 6.1.
	! on_debian_12 || configure server <<<"link set lo address 02:00:00:00:00:03"
	add_link server lo
	ping_across server server 127.0.0.1 -S 65000
	ping_across server server ::1
}

dummy() {
	hosts_up
	configure server <<<"link add dummy0 type dummy"
	add_addresses server dummy0
	add_link server dummy0
	ping_across server server "${IPV4[server]}"
}

# Some of these have the same MAC address, and some have none.
guids() {
	local interface guids

	hosts_up
	{
		stack vlan server client
		stack ipip server client
		stack bridge server client
		echo "tuntap add tun0 mode tun"
		echo "tuntap add tun1 mode tun"
	} | configure server
	for interface in lo server0 {vlan,ipip,bridge}server tun{0,1}; do
		on server rdma link add "on_$interface" type weft netdev "$interface"
	done
	add_link client lo

	guids=$(cat /sys/class/infiniband/*/node_guid)
	echo "$guids"
	same "$(grep -v '^[0:]*$' <<<"$guids" | sort -u | wc -l)" 8
}

# In this mode a link is seen only in the namespace to which it is moved.
exclusive_namespaces() {
	local host

	eventually rdma system set netns exclusive
	hosts_up
	for host in client server; do
		add_addresses "$host" "${host}0"
		add_link "$host" "${host}0"
		no_link "rnic_$host" || rdma dev set "rnic_$host" netns "weft-$host"
	done
	same "$(on server rdma link show | cut -d ' ' -f 2)" rnic_server/1
	eventually on client ping -q -c 1 -W 0.2 "${IPV4[server]}"
	ping_across client server "${IPV4[server]}"
}

is_streaming() {
	[[ $(on client ss -Hn "--$WEFT_TRANSPORT" state established) ]]
}

# The mode can be chosen only while there is one namespace, which shows that both have gone.
exclusive_namespaces_deleted() {
	local host

	exclusive_namespaces
	start_on server rping -s -a "${IPV4[server]}" -p 7175 -S 65000
	eventually is_listening server 7175
	start_on client rping -c -a "${IPV4[server]}" -p 7175 -S 65000
	eventually is_streaming
	for host in client server; do
		ip netns delete "weft-$host"
	done
	stop_jobs
	eventually rdma system set netns shared
	eventually rdma system set netns exclusive
	eventually no_link rnic_client
	eventually no_link rnic_server
}

for kind in vlan macvlan bridge bond ipip; do
	add_test "$kind" stacked "$kind"
done
add_test ipv6
add_test loopback
add_test dummy
add_test guids
add_test exclusive_namespaces_deleted
run_tests load_drivers

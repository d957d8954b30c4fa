// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The core reads the whole table anew on each event, and GID 0 is missing for a
 * moment while it does. So it is told only of real changes.
 */
#include "verbs/device.h"

/* Returns true if the table has changed. */
static bool read_addresses(struct weft_device *device, struct net_device *netdev)
{
	union ib_gid table[WEFT_GIDS] = {};
	struct weft_gids *gids = &device->gids;
	bool changed;

	/* The core skips a GID that is zero, and rdma_cm needs this one. */
	memcpy(table, netdev->dev_addr, min_t(size_t, netdev->addr_len, sizeof(*table)));
	if (!memchr_inv(table, 0, sizeof(*table)))
		table->global.subnet_prefix = device->ibdev.node_guid;
	rcu_read_lock();
	weft_list_addresses(netdev, AF_UNSPEC, (struct in6_addr *)table + 1, WEFT_GIDS - 1);
	rcu_read_unlock();

	spin_lock(&gids->lock);
	changed = memcmp(gids->table, table, sizeof(table));
	memcpy(gids->table, table, sizeof(table));
	spin_unlock(&gids->lock);
	return changed;
}

static void work(struct work_struct *work)
{
	struct weft_device *device = container_of(work, struct weft_device, gids.work);
	struct ib_event event = {
		.device = &device->ibdev,
		.element.port_num = WEFT_PORT,
		.event = IB_EVENT_GID_CHANGE,
	};
	struct net_device *netdev;

	if (!ib_device_try_get(&device->ibdev))
		return;
	netdev = ib_device_get_netdev(&device->ibdev, WEFT_PORT);
	if (netdev && read_addresses(device, netdev))
		ib_dispatch_event(&event);
	dev_put(netdev);
	ib_device_put(&device->ibdev);
}

void weft_gids_init(struct weft_device *device, struct net_device *netdev)
{
	INIT_WORK(&device->gids.work, work);
	spin_lock_init(&device->gids.lock);
	read_addresses(device, netdev);
}

/* Any context, with a reference to the registered device. */
void weft_gids_refresh(struct weft_device *device)
{
	queue_work(weft_cm_wq, &device->gids.work);
}

void weft_gids_destroy(struct weft_device *device)
{
	cancel_work_sync(&device->gids.work);
}

int weft_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	struct weft_gids *gids = &to_weft_device(ibdev)->gids;

	guard(spinlock)(&gids->lock);
	*gid = gids->table[index];
	return 0;
}

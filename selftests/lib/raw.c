// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/raw.h"
#include "lib/rendezvous.h"

#include <arpa/inet.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>

struct command command_with(struct command command, const void *more, size_t size)
{
	memcpy(command.word + command.words, more, size);
	command.words += size / sizeof(u32);
	return command;
}

struct command create_cq_command(struct weft_ring_desc ring)
{
	return command_with(COMMAND(CREATE_CQ, create_cq, .cqe = 1, .comp_channel = -1),
			    &ring, sizeof(ring));
}

struct command create_srq_command(u32 pd, struct weft_ring_desc ring)
{
	return command_with(COMMAND(CREATE_SRQ, create_srq, .pd_handle = pd, .max_wr = 1),
			    &ring, sizeof(ring));
}

struct command create_qp_command(u32 pd, u32 cq, u32 srq, struct weft_create_qp_cmd rings)
{
	return command_with(COMMAND(CREATE_QP, create_qp, .pd_handle = pd, .send_cq_handle = cq,
				    .recv_cq_handle = cq, .srq_handle = srq,
				    .is_srq = srq != NO_SRQ, .qp_type = IBV_QPT_RC),
			    &rings, sizeof(rings));
}

struct command move_command(u32 qp, enum ibv_qp_state state, u32 peer)
{
	struct ib_uverbs_qp_dest path = {
		.dgid = { [10] = 0xff, 0xff }, .sgid_index = IPV4_GID,
		.is_global = 1, .port_num = 1,
	};
	u32 mask = IBV_QP_STATE | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS | IBV_QP_SQ_PSN |
		   IBV_QP_RNR_RETRY | IBV_QP_MIN_RNR_TIMER | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT;

	inet_pton(AF_INET, server_host.ipv4, path.dgid + 12);
	if (state == IBV_QPS_RTR)
		mask |= IBV_QP_AV | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC;
	return COMMAND(MODIFY_QP, modify_qp, .dest = path, .qp_handle = qp, .attr_mask = mask,
		       .dest_qp_num = peer, .qp_access_flags = ATOMIC_RIGHTS, .qp_state = state,
		       .max_dest_rd_atomic = 4, .port_num = 1, .rnr_retry = 7);
}

static bool is_answered(u32 verb)
{
	switch (verb) {
	case IB_USER_VERBS_CMD_DEALLOC_PD:
	case IB_USER_VERBS_CMD_DEREG_MR:
	case IB_USER_VERBS_CMD_DEALLOC_MW:
	case IB_USER_VERBS_CMD_MODIFY_QP:
	case IB_USER_VERBS_CMD_MODIFY_SRQ:
	case IB_USER_VERBS_CMD_REQ_NOTIFY_CQ:
		return false;
	default:
		return true;
	}
}

int try_command(struct ibv_context *context, struct command command, union answer *answer)
{
	struct {
		struct ib_uverbs_cmd_hdr header;
		union {
			u32 word[ARRAY_SIZE(command.word)];
			u64 response;
		};
	} call = { .header.command = command.verb };
	size_t size = sizeof(call.header) + command.words * sizeof(u32);

	memcpy(call.word, command.word, sizeof(call.word));
	call.header.in_words = size / sizeof(u32);
	if (is_answered(command.verb)) {
		call.header.out_words = sizeof(*answer) / sizeof(u32);
		call.response += (uintptr_t)answer;
	}
	return write(context->cmd_fd, &call, size) < 0 ? errno : 0;
}

int try_doorbell(struct ibv_context *context, bool srq, u32 handle, u32 flags)
{
	union {
		struct ib_uverbs_ioctl_hdr header;
		u8 room[sizeof(struct ib_uverbs_ioctl_hdr) + 2 * sizeof(struct ib_uverbs_attr)];
	} call = { .header = {
		.length = sizeof(call),
		.object_id = srq ? UVERBS_OBJECT_SRQ : UVERBS_OBJECT_QP,
		.method_id = srq ? WEFT_METHOD_SRQ_DOORBELL : WEFT_METHOD_QP_DOORBELL,
		.num_attrs = 2,
		.driver_id = WEFT_DRIVER_ID,
	} };
	struct ib_uverbs_attr attrs[] = {
		{ .attr_id = WEFT_ATTR_DOORBELL_HANDLE, .data = handle },
		{ .attr_id = WEFT_ATTR_DOORBELL_FLAGS, .len = sizeof(u64), .data = flags },
	};

	memcpy(call.room + sizeof(call.header), attrs, sizeof(attrs));
	return ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, &call) ? errno : 0;
}

u32 run_command(struct ibv_context *context, struct command command)
{
	union answer answer = {};
	int error = try_command(context, command, &answer);

	if (error)
		fail("verb %u: %s", command.verb, strerror(error));
	return answer.handle;
}

struct ibv_context *open_context(const struct host *host)
{
	return must_get(ibv_open_device(host_context(host)->device));
}

struct weft_ring_desc work_ring(void *memory, u32 slots, u32 sges)
{
	return (struct weft_ring_desc){
		(uintptr_t)memory, slots, sizeof(struct weft_wqe) + sges * sizeof(struct weft_sge),
	};
}

struct weft_ring_desc completion_ring(void *memory, u32 slots)
{
	return (struct weft_ring_desc){ (uintptr_t)memory, slots, sizeof(struct weft_cqe) };
}

size_t ring_size(struct weft_ring_desc ring)
{
	return sizeof(struct weft_ring_header) + (size_t)ring.slots * ring.slot_size;
}

volatile struct weft_ring_header *ring_header(struct weft_ring_desc ring)
{
	return (void *)(uintptr_t)ring.addr;
}

void *ring_slot(struct weft_ring_desc ring, u32 index)
{
	ring.slots = index % ring.slots;
	return (u8 *)(uintptr_t)ring.addr + ring_size(ring);
}

/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Connecting as on InfiniBand: by GID and QP number. */
#ifndef SELFTESTS_RENDEZVOUS_H
#define SELFTESTS_RENDEZVOUS_H

#include "lib/end.h"

#define IPV4_GID 1
#define RENDEZVOUS_PORT 277
#define PSN 0x123456
#define FOR_EVER 7

void create_qp(struct end *end, struct end *peer);
union ibv_gid gid_of(struct end *end, int index);
struct ibv_qp_attr path_to(struct end *peer, int gid_index);
int try_rtr(struct end *end, struct ibv_qp_attr attr);
void to_rtr(struct end *end, struct end *peer);
/* A @timeout of 0 waits for ever. */
void to_rts(struct end *end, u8 timeout, u8 rnr_retry);

/* All of that, for both ends. */
void connect_directly(struct pair *pair, u8 rnr_retry);

#endif

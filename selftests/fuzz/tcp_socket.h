/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What TCP does to a socket's two queues, as far as a reader of them can tell. */
#ifndef FUZZ_TCP_SOCKET_H
#define FUZZ_TCP_SOCKET_H

void tcp_open(struct sock *sk, u32 first_seq);
/* Takes @skb, whose bytes start at @seq. It may overlap others, or lie beyond a hole. */
void tcp_arrive(struct sock *sk, struct sk_buff *skb, u32 seq);
void tcp_arrive_fin(struct sock *sk, bool with_data);
/* Drops all that came out of order. */
void tcp_prune(struct sock *sk);

#endif

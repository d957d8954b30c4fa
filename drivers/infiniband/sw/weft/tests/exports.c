// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Part of weft.ko on a kernel with KUnit: what weft_kunit.ko calls. */
#include <kunit/visibility.h>
#include <linux/export.h>

#include "cm/negotiate.h"
#include "engine/early.h"
#include "engine/receive.h"
#include "engine/transmit.h"
#include "transport/batch.h"
#include "transport/sctp_watch.h"
#include "verbs/post.h"
#include "wire/mpa.h"

EXPORT_SYMBOL_IF_KUNIT(weft_batch_add_payload);
EXPORT_SYMBOL_IF_KUNIT(weft_batch_destroy);
EXPORT_SYMBOL_IF_KUNIT(weft_batch_open);
EXPORT_SYMBOL_IF_KUNIT(weft_batch_rewind);
EXPORT_SYMBOL_IF_KUNIT(weft_batch_trim);
EXPORT_SYMBOL_IF_KUNIT(weft_buffer_check);
EXPORT_SYMBOL_IF_KUNIT(weft_buffer_walk);
EXPORT_SYMBOL_IF_KUNIT(weft_cq_destroy);
EXPORT_SYMBOL_IF_KUNIT(weft_cq_init);
EXPORT_SYMBOL_IF_KUNIT(weft_cq_poll);
EXPORT_SYMBOL_IF_KUNIT(weft_cq_void);
EXPORT_SYMBOL_IF_KUNIT(weft_downgrade_request);
EXPORT_SYMBOL_IF_KUNIT(weft_engine_destroy);
EXPORT_SYMBOL_IF_KUNIT(weft_engine_flush);
EXPORT_SYMBOL_IF_KUNIT(weft_engine_init);
EXPORT_SYMBOL_IF_KUNIT(weft_engine_place_early);
EXPORT_SYMBOL_IF_KUNIT(weft_engine_receive);
EXPORT_SYMBOL_IF_KUNIT(weft_engine_start);
EXPORT_SYMBOL_IF_KUNIT(weft_engine_stop);
EXPORT_SYMBOL_IF_KUNIT(weft_engine_transmit);
EXPORT_SYMBOL_IF_KUNIT(weft_header_decode);
EXPORT_SYMBOL_IF_KUNIT(weft_header_encode);
EXPORT_SYMBOL_IF_KUNIT(weft_keys_destroy);
EXPORT_SYMBOL_IF_KUNIT(weft_keys_init);
EXPORT_SYMBOL_IF_KUNIT(weft_make_rejection);
EXPORT_SYMBOL_IF_KUNIT(weft_make_reply);
EXPORT_SYMBOL_IF_KUNIT(weft_make_request);
EXPORT_SYMBOL_IF_KUNIT(weft_mpa_crc_ok);
EXPORT_SYMBOL_IF_KUNIT(weft_mpa_decode_hello);
EXPORT_SYMBOL_IF_KUNIT(weft_mpa_encode_hello);
EXPORT_SYMBOL_IF_KUNIT(weft_post_recv);
EXPORT_SYMBOL_IF_KUNIT(weft_post_send);
EXPORT_SYMBOL_IF_KUNIT(weft_region_alloc);
EXPORT_SYMBOL_IF_KUNIT(weft_region_close);
EXPORT_SYMBOL_IF_KUNIT(weft_region_free);
EXPORT_SYMBOL_IF_KUNIT(weft_region_open);
EXPORT_SYMBOL_IF_KUNIT(weft_sctp_peer_lost);
EXPORT_SYMBOL_IF_KUNIT(weft_shapes);
EXPORT_SYMBOL_IF_KUNIT(weft_take_reply);
EXPORT_SYMBOL_IF_KUNIT(weft_terminate_decode);
EXPORT_SYMBOL_IF_KUNIT(weft_terminate_encode);

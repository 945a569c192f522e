// SPDX-License-Identifier: MIT
/* The choice of route. docs/memory.md lists them. */
#include "core/copy/copier.h"
#include "core/copy/first.h"
#include "core/copy/route.h"
#include "core/memory/loan.h"
#include "core/module/module.h"
#include "kernels/copy_args.h"
#include "util/bulk.h"

#define CPU_STORE_MAX_BYTES (16 * KIB)
#define CPU_UPLOAD_MAX_BYTES MIB /* from pageable memory. Beyond it, several threads are faster */
#define CPU_LOAD_MAX_ROWS 3 /* whose loads do not overlap */
#define CHAINED_UPLOAD_MAX_BYTES (16 * KIB)
#define KERNEL_MIN_BYTES (64 * KIB)
#define LOAN_MIN_BYTES MIB /* from another handle of the card */
#define ENGINE_MAX_SLICES 4 /* of an array, within the device */
/* A row costs the CPU and the engine at least what this many bytes do. */
#define ROW_COST_BYTES 64

static uint64_t cost_bytes(const struct transfer *transfer)
{
	return max_u64(transfer->width, ROW_COST_BYTES) * transfer->rows * transfer->slices;
}

static bool has_pageable_side(const struct transfer *transfer)
{
	return transfer->dst.place == PLACE_PAGEABLE || transfer->src.place == PLACE_PAGEABLE;
}

/* The CPU's first store to a page of BAR1 takes 0.7 us, so this route pays only where it recurs. */
static bool is_repeated_upload(struct copier *copier, const struct transfer *transfer)
{
	uint64_t va = transfer->dst.va;

	return transfer->src.place == PLACE_PAGEABLE && transfer->width <= CPU_UPLOAD_MAX_BYTES &&
	       transfer_is_range(transfer) &&
	       atomic_exchange(&copier->upload_targets[va % UPLOAD_TARGETS], va) == va;
}

static bool is_large_upload_for_cpu(const struct gpu_stream *stream,
				    const struct transfer *transfer)
{
	if (transfer->dst.place != PLACE_DEVICE || !transfer->dst.cpu ||
	    transfer->src.place == PLACE_DEVICE || transfer_is_fill(transfer))
		return false;
	return is_repeated_upload(stream->device->copier, transfer) ||
	       first_upload_suits_cpu(stream, transfer);
}

static bool suits_cpu(const struct transfer *transfer)
{
	const struct side *dst = &transfer->dst, *src = &transfer->src;

	if (!dst->cpu || (!src->cpu && !transfer_is_fill(transfer)))
		return false;
	if (src->place == PLACE_DEVICE)
		return dst->place != PLACE_DEVICE &&
		       transfer->rows * transfer->slices <= CPU_LOAD_MAX_ROWS &&
		       transfer_bytes(transfer) <= bulk_quick_load_bytes();
	if (!has_pageable_side(transfer))
		return cost_bytes(transfer) <= CPU_STORE_MAX_BYTES;
	/* The CPU would move these bytes on any route. */
	return dst->place != PLACE_DEVICE || cost_bytes(transfer) <= ROUTE_INLINE_MAX_BYTES;
}

static bool has_narrow_gobs(const struct side *side)
{
	return side->level && side->level->gob_order != GOB_ORDER_USUAL;
}

/* Another stream's kernel could hold every SM, and wait for this very transfer. */
static bool is_only_busy_stream(const struct gpu_stream *stream)
{
	for (unsigned int i = 0; i < queue_count(stream->device); i++) {
		const struct queue *queue = queue_at(stream->device, i);

		if (queue != stream->queue && !queue_is_idle(queue))
			return false;
	}
	return true;
}

/* A kernel joins the chain of launches, which a change of engines would break. */
static bool may_join_chain(const struct gpu_stream *stream)
{
	return !stream->device->context.is_careful && stream_follows_launch(stream) &&
	       (stream->branch || is_only_busy_stream(stream));
}

static bool suits_kernel(const struct gpu_stream *stream, const struct transfer *transfer)
{
	if (has_narrow_gobs(&transfer->dst) || has_narrow_gobs(&transfer->src))
		return false;
	/* The engine would take a command for each row. */
	if (transfer_is_fill(transfer) && transfer->rows > 1)
		return true;
	/* The engine would take a step for each slice. */
	if (transfer_has_array(transfer) && transfer->slices > ENGINE_MAX_SLICES)
		return transfer->dst.place == transfer->src.place;
	if (transfer->dst.place != PLACE_DEVICE)
		return false;
	if (transfer->src.place == PLACE_PAGEABLE)
		return transfer_is_range(transfer) && transfer->width <= UPLOAD_ARG_BYTES &&
		       may_join_chain(stream);
	if (transfer->src.place == PLACE_PINNED)
		return cost_bytes(transfer) <= CHAINED_UPLOAD_MAX_BYTES && !stream->branch &&
		       may_join_chain(stream);
	return cost_bytes(transfer) >= KERNEL_MIN_BYTES || may_join_chain(stream);
}

static int route_by_gpu(struct gpu_stream *stream, const struct transfer *transfer)
{
	bool by_kernel;

	if (suits_kernel(stream, transfer))
		return route_by_kernel(stream, transfer);
	if (transfer->src.place == PLACE_PAGEABLE &&
	    transfer_bytes(transfer) <= ROUTE_INLINE_MAX_BYTES)
		return route_by_engine(stream, transfer, 0);
	by_kernel = first_download_suits_kernel(stream, transfer) && is_only_busy_stream(stream);
	if (has_pageable_side(transfer))
		return route_staged(stream, transfer, by_kernel);
	if (by_kernel)
		return route_download_by_kernel(stream, transfer);
	return route_by_engine(stream, transfer, 0);
}

static int route(struct gpu_stream *stream, const struct transfer *transfer)
{
	struct gpu_device *device = stream->device;
	struct span *span = NULL;
	int ret = 0;

	if (stream_is_idle(stream) &&
	    (suits_cpu(transfer) || is_large_upload_for_cpu(stream, transfer))) {
		uint64_t begin_ns = trace_now_ns(device);

		/* The copy may stand for a wait. */
		device_end_wait(device);
		route_by_cpu(device, transfer);
		if (trace_of(stream))
			trace_of(stream)->transfer_by_cpu(stream, transfer, begin_ns);
		return 0;
	}
	if (trace_of(stream))
		ret = trace_of(stream)->begin_transfer(stream, NULL, transfer, &span);
	if (ret)
		return ret;
	stream_hold_queue(stream);
	ret = route_by_gpu(stream, transfer);
	stream_release_queue(stream);
	return trace_end(stream, span, ret);
}

static __attribute__((cold, noinline)) int route_checked(struct gpu_stream *stream,
							 const struct transfer *transfer)
{
	int ret = stream->branch ? route(stream, transfer) : 0;

	if (!ret)
		order_of(stream->device)->transfer(stream, transfer);
	if (ret || stream->branch)
		return ret;
	ret = route(stream, transfer);
	return transfer->dst.place == PLACE_PAGEABLE ? stream_note_wait(stream, ret) : ret;
}

int route_transfer(struct gpu_stream *stream, const struct transfer *transfer)
{
	int ret = device_check_fault(stream->device);

	if (!ret && has_pageable_side(transfer))
		ret = stream_check_not_capturing(stream, "a copy of pageable memory");
	if (ret)
		return ret;
	return order_of(stream->device) ? route_checked(stream, transfer) : route(stream, transfer);
}

int route_upload(struct gpu_device *device, uint64_t va, void *data, uint64_t size_bytes)
{
	struct side src = { PLACE_PAGEABLE, (uintptr_t)data, data };
	struct transfer transfer =
		transfer_of_range((struct side){ PLACE_DEVICE, va }, src, size_bytes);
	struct gpu_stream *stream;
	int ret = gpu_stream_create(device, NULL, &stream);

	if (ret)
		return ret;
	ret = route_transfer(stream, &transfer) ?:
						  gpu_stream_wait(stream, stall_timeout_ns(device));
	gpu_stream_destroy(stream);
	return ret;
}

/* Each device sees one side. The host has waited for the first, which orders the second. */
static void note_peer_copy(struct gpu_stream *dst_stream, struct gpu_stream *src_stream,
			   const struct transfer *transfer)
{
	struct transfer sent = *transfer, received = *transfer;

	sent.dst.place = PLACE_PAGEABLE;
	received.src.place = PLACE_PAGEABLE;
	order_of(src_stream->device)->transfer(src_stream, &sent);
	stream_note_wait(src_stream, 0);
	order_of(dst_stream->device)->transfer(dst_stream, &received);
}

static int stall_for(const struct gpu_stream *stream)
{
	return queue_stall(stream->queue, queue_signal(stream->queue, stream->last_point));
}

/* The card takes 160 us to switch between two devices' kernels, and the source's have likely run last. */
static int route_between(struct gpu_stream *dst_stream, struct gpu_stream *src_stream,
			 const struct transfer *transfer)
{
	bool src_copies = src_stream->device->modules->has_user_code;
	struct gpu_stream *user = src_copies ? src_stream : dst_stream;
	struct gpu_stream *owner = src_copies ? dst_stream : src_stream;
	struct transfer direct = *transfer;
	struct loan *loan = NULL;
	int ret;

	if (transfer->width >= LOAN_MIN_BYTES && !order_of(user->device))
		loan = loan_get(user->device, owner->device,
				src_copies ? &direct.dst.va : &direct.src.va);
	if (!loan)
		return route_staged_twice(dst_stream, src_stream, transfer);
	ret = stall_for(owner);
	if (ret)
		return ret;
	ret = route_by_gpu(user, &direct) ?: stall_for(user);
	if (ret)
		loan->is_stuck = true;
	return ret;
}

int route_to_peer(struct gpu_stream *dst_stream, struct gpu_stream *src_stream,
		  const struct transfer *transfer)
{
	struct span *sending = NULL, *receiving = NULL;
	int ret = 0;

	if (trace_of(src_stream))
		ret = trace_of(src_stream)
			      ->begin_transfer(src_stream, "to peer", transfer, &sending);
	if (!ret && trace_of(dst_stream))
		ret = trace_of(dst_stream)
			      ->begin_transfer(dst_stream, "from peer", transfer, &receiving);
	if (!ret) {
		stream_hold_queue(src_stream);
		stream_hold_queue(dst_stream);
		ret = route_between(dst_stream, src_stream, transfer);
		stream_release_queue(dst_stream);
		stream_release_queue(src_stream);
	}
	if (!ret && order_of(src_stream->device))
		note_peer_copy(dst_stream, src_stream, transfer);
	return trace_end(dst_stream, receiving, trace_end(src_stream, sending, ret));
}

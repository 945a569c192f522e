// SPDX-License-Identifier: MIT
#include "core/copy/copier.h"
#include "core/copy/first.h"

/* An engine's first copies may lose about the 2.7 ms that its channel costs. */
#define FIRST_BYTES (32 * MIB)
#define COPY_COST_BYTES (128 * KIB)

static bool spares_channel(struct gpu_device *device, const struct transfer *transfer,
			   enum backend_engine engine, uint64_t bytes)
{
	if (atomic_load(&device->queues->scheduler.has_shared[engine]) ||
	    device->context.is_careful || !transfer_is_range(transfer))
		return false;
	bytes += COPY_COST_BYTES;
	return atomic_fetch_add(&device->copier->first_bytes[engine], bytes) + bytes <= FIRST_BYTES;
}

/* Its bytes count twice, since the CPU's first stores to a page of BAR1 are slow. */
bool first_upload_suits_cpu(const struct gpu_stream *stream, const struct transfer *transfer)
{
	return spares_channel(stream->device, transfer, BACKEND_ENGINE_UPLOAD, 2 * transfer->width);
}

static bool has_run_a_kernel(const struct gpu_device *device)
{
	for (unsigned int i = 0; i < queue_count(device); i++) {
		if (queue_at(device, i)->last_kernel_point)
			return true;
	}
	return false;
}

bool first_download_suits_kernel(const struct gpu_stream *stream, const struct transfer *transfer)
{
	if (transfer->src.place != PLACE_DEVICE || transfer->dst.place == PLACE_DEVICE ||
	    stream->branch ||
	    !spares_channel(stream->device, transfer, BACKEND_ENGINE_COPY, transfer->width))
		return false;
	/* A program that launches nothing must not come to wait for other processes' kernels. */
	return stream_is_idle(stream) ? has_run_a_kernel(stream->device) :
					stream_follows_launch(stream);
}

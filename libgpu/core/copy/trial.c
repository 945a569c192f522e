// SPDX-License-Identifier: MIT
#include <string.h>

#include "core/copy/route.h"
#include "core/copy/trial.h"
#include "core/memory/reclaim.h"

/* Enough for several blocks of the copy kernel. */
#define TRIAL_WORDS 1024
#define TRIAL_BYTES (TRIAL_WORDS * sizeof(uint64_t))
/* Longer than another process's block can hold the card. */
#define TRIAL_TIMEOUT_NS (20 * NSEC_PER_SEC)
#define ODD_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

struct trial {
	struct gpu_stream *stream;
	struct side sent, received; /* in host memory */
	struct side uploaded, copied; /* in VRAM */
};

static struct side side_of(const struct buffer *buffer, size_t index)
{
	return (struct side){
		.place = buffer->cpu ? PLACE_PINNED : PLACE_DEVICE,
		.va = buffer->va + index * TRIAL_BYTES,
		.cpu = buffer->cpu ? (char *)buffer->cpu + index * TRIAL_BYTES : NULL,
	};
}

/* The words are new each time, so that none left in VRAM can pass. */
static int send_and_compare(const struct trial *trial, bool through_kernel)
{
	struct transfer up = transfer_of_range(trial->uploaded, trial->sent, TRIAL_BYTES);
	struct transfer across = transfer_of_range(trial->copied, trial->uploaded, TRIAL_BYTES);
	struct transfer down = transfer_of_range(
		trial->received, through_kernel ? trial->copied : trial->uploaded, TRIAL_BYTES);
	uint64_t *words = va_to_pointer(trial->sent.va), seed = clock_now_ns();
	int ret;

	for (size_t i = 0; i < TRIAL_WORDS; i++)
		words[i] = (seed + i) * ODD_MULTIPLIER;
	stream_hold_queue(trial->stream);
	ret = route_by_engine(trial->stream, &up, 0);
	if (!ret && through_kernel)
		ret = route_by_kernel(trial->stream, &across);
	if (!ret)
		ret = route_by_engine(trial->stream, &down, 0);
	stream_release_queue(trial->stream);
	if (!ret)
		ret = gpu_stream_wait(trial->stream, TRIAL_TIMEOUT_NS);
	if (!ret && memcmp(trial->received.cpu, words, TRIAL_BYTES) != 0)
		ret = fail(-EIO, "its result is wrong");
	if (!ret || ret == -ENOMEM)
		return ret;
	return fail(-EIO, "%s (%s) failed the check of a %s, so libgpu will not use it: %s",
		    trial->stream->device->backend->caps.name, trial->stream->device->chip->name,
		    through_kernel ? "launch" : "copy", error_text());
}

int trial_run(struct gpu_device *device)
{
	struct buffer *host, *vram;
	struct trial trial;
	int ret = gpu_stream_create(device, NULL, &trial.stream);

	if (!ret)
		ret = buffer_create(device, BUFFER_HOST, 2 * TRIAL_BYTES, &host);
	if (!ret)
		ret = buffer_create(device, BUFFER_DEVICE, 2 * TRIAL_BYTES, &vram);
	if (ret)
		return ret;
	trial.sent = side_of(host, 0);
	trial.received = side_of(host, 1);
	trial.uploaded = side_of(vram, 0);
	trial.copied = side_of(vram, 1);
	return send_and_compare(&trial, false) ?: send_and_compare(&trial, true);
}

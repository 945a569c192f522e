// SPDX-License-Identifier: MIT
/* Other threads, while one is held inside the driver's call that frees memory. */
#include <semaphore.h>

#include "unit.h"

#include "core/device/device.h"

/* It fits in VRAM once, but not twice. */
#define LARGE_BYTES (40 * MIB)
#define VRAM_MIB "64"

static const struct backend_ops *real_ops;
static struct gpu_device *device;
static sem_t free_has_begun, free_may_end;
static __thread bool is_held;
static pthread_t freeing_thread;
static uint64_t large;

static void held_free(struct backend_device *backend, struct backend_memory *memory)
{
	if (is_held) {
		sem_post(&free_has_begun);
		sem_wait(&free_may_end);
	}
	real_ops->memory_free(backend, memory);
}

/* The free ends only once an allocation has failed for want of it. */
static int watched_alloc(struct backend_device *backend, const struct backend_memory_desc *desc,
			 struct backend_memory **memory_out)
{
	int ret = real_ops->memory_alloc(backend, desc, memory_out);

	if (ret)
		sem_post(&free_may_end);
	return ret;
}

static void *free_large(void *unused)
{
	is_held = true;
	gpu_memory_free(device, large);
	return NULL;
}

static void begin_free(void)
{
	static struct backend_ops ops;

	setenv("LIBGPU_MODEL_VRAM_MIB", VRAM_MIB, 1);
	assert_int_equal(gpu_device_open(0, 0, &device), 0);
	unsetenv("LIBGPU_MODEL_VRAM_MIB");
	real_ops = device->ops;
	ops = *real_ops;
	ops.memory_alloc = watched_alloc;
	ops.memory_free = held_free;
	device->ops = &ops;
	sem_init(&free_has_begun, 0, 0);
	sem_init(&free_may_end, 0, 0);

	assert_int_equal(gpu_memory_alloc(device, LARGE_BYTES, 0, &large), 0);
	assert_int_equal(pthread_create(&freeing_thread, NULL, free_large, NULL), 0);
	sem_wait(&free_has_begun);
}

static void end_free(void)
{
	sem_post(&free_may_end);
	pthread_join(freeing_thread, NULL);
	assert_int_equal(gpu_device_close(device), 0);
}

void allocation_waits_for_a_free_by_another_thread(void **state)
{
	uint64_t address;

	begin_free();
	assert_int_equal(gpu_memory_alloc(device, LARGE_BYTES, 0, &address), 0);
	end_free();
}

void slow_free_holds_up_no_other_call(void **state)
{
	struct gpu_stream *stream = NULL;
	struct gpu_event *event = NULL;
	uint64_t address = 0;

	begin_free();
	assert_int_equal(gpu_stream_create(device, NULL, &stream), 0);
	assert_int_equal(gpu_event_create(device, GPU_EVENT_TIMING, &event), 0);
	assert_int_equal(gpu_event_record(event, stream), 0);
	assert_int_equal(gpu_memory_alloc(device, 4 * MIB, 0, &address), 0);
	assert_int_equal(gpu_memory_free(device, address), 0);
	assert_int_equal(gpu_device_wait(device, 60 * NSEC_PER_SEC), 0);
	assert_int_equal(pthread_tryjoin_np(freeing_thread, NULL), EBUSY);
	end_free();
}

// SPDX-License-Identifier: MIT
/* Loading a kernel when it is first asked for, so that a module costs what its used kernels cost. */
#include <stdlib.h>
#include <string.h>

#include "core/memory/reclaim.h"
#include "core/module/module.h"
#include "util/barrier.h"

/* Most modules need no more, and so only one call to the driver. */
#define FIRST_CODE_BYTES (256 * KIB)

/*
 * The CPU writes a module straight into VRAM, which needs no channel and no wait. Where BAR1 is
 * scarce, a module that is not written again later may be uploaded instead.
 */
static int create_buffer(const struct gpu_module *module, uint64_t size_bytes,
			 struct buffer **buffer_out)
{
	bool must_map = !device_small_bar1_bytes(module->device) || module->is_builtin ||
			module->cubin.managed_bytes;

	return buffer_reuse(module->device,
			    must_map ? BUFFER_DEVICE_MAPPED : BUFFER_DEVICE_MAYBE_MAPPED,
			    size_bytes, buffer_out);
}

static void write_kernel(const struct gpu_module *module, const struct cubin_kernel *kernel,
			 char *bytes, uint64_t va)
{
	const struct chip *chip = module->device->chip;
	uint32_t room_bytes = cubin_prologue_room_bytes(chip);

	if (room_bytes)
		memcpy(bytes + room_bytes - LAUNCH_PROLOGUE_BYTES, chip->prologue,
		       LAUNCH_PROLOGUE_BYTES);
	cubin_write_separate(&module->cubin, kernel, bytes + room_bytes, va + room_bytes,
			     module->image->va);
}

/* Writes the image, or else a kernel that is separate from it, with its prologue. */
static int write_buffer(const struct gpu_module *module, const struct cubin_kernel *kernel,
			const struct buffer *buffer, uint64_t offset)
{
	uint64_t size_bytes = kernel ? cubin_prologue_room_bytes(module->device->chip) +
					       kernel->code->range.size_bytes :
				       module->cubin.image_bytes;
	void *bytes = buffer->cpu ? (char *)buffer->cpu + offset : calloc(1, size_bytes);
	uint64_t va = buffer->va + offset;
	int ret;

	if (!bytes)
		return fail_no_memory();
	if (kernel)
		write_kernel(module, kernel, bytes, va);
	else
		cubin_write_image(&module->cubin, bytes, va);
	if (buffer->cpu) {
		barrier_upload_before_use();
		return 0;
	}
	ret = module->device->hooks.upload(module->device, va, bytes, size_bytes);
	free(bytes);
	return ret;
}

static uint64_t take_number(struct gpu_device *device)
{
	uint64_t number;

	pthread_mutex_lock(&device->modules->lock);
	number = ++device->modules->loaded_count;
	pthread_mutex_unlock(&device->modules->lock);
	return number;
}

int module_write_image(struct gpu_module *module)
{
	const struct cubin *cubin = &module->cubin;
	uint64_t code_bytes = CUBIN_CODE_ALIGN + min_u64(cubin->separate_bytes, FIRST_CODE_BYTES);
	int ret = create_buffer(module, cubin->image_bytes + code_bytes, &module->image);

	if (ret)
		return ret;
	ret = write_buffer(module, NULL, module->image, 0);
	if (ret) {
		buffer_retire(module->device, module->image);
		return ret;
	}
	module->number = take_number(module->device);
	module->next_code_offset =
		align_up(cubin->image_bytes - CUBIN_TAIL_BYTES, CUBIN_CODE_ALIGN);
	return 0;
}

static struct buffer *last_buffer(const struct gpu_module *module)
{
	return module->code_buffer_count ? module->code_buffers[module->code_buffer_count - 1] :
					   module->image;
}

/* Each buffer doubles the room, unless less code is left. */
static int make_room(struct gpu_module *module, uint64_t size_bytes)
{
	uint64_t left_bytes = module->cubin.separate_bytes - module->loaded_code_bytes;
	uint64_t wanted_bytes = max_u64(module->loaded_code_bytes, FIRST_CODE_BYTES);
	size_t count = module->code_buffer_count;
	struct buffer **buffers;
	int ret;

	if (module->next_code_offset + size_bytes + CUBIN_TAIL_BYTES <=
	    last_buffer(module)->size_bytes)
		return 0;
	buffers = reallocarray(module->code_buffers, count + 1, sizeof(struct buffer *));
	if (!buffers)
		return fail_no_memory();
	module->code_buffers = buffers;
	ret = create_buffer(
		module, max_u64(size_bytes, min_u64(wanted_bytes, left_bytes)) + CUBIN_TAIL_BYTES,
		&buffers[count]);
	if (ret)
		return ret;
	module->code_buffer_count++;
	module->next_code_offset = 0;
	return 0;
}

static int load_kernel(struct gpu_module *module, uint32_t index)
{
	struct cubin_kernel *info = &module->cubin.kernels[index];
	struct gpu_kernel *kernel = &module->kernels[index];
	const struct chip *chip = module->device->chip;
	uint64_t offset = info->code->range.offset;
	const struct buffer *buffer = module->image;

	kernel->module_number = module->number;
	if (info->code->is_separate) {
		uint64_t size_bytes = cubin_prologue_room_bytes(chip) +
				      align_up(info->code->range.size_bytes, CUBIN_CODE_ALIGN);
		int ret = make_room(module, size_bytes);

		if (ret)
			return ret;
		buffer = last_buffer(module);
		offset = module->next_code_offset + cubin_prologue_room_bytes(chip);
		ret = write_buffer(module, info, buffer, module->next_code_offset);
		if (ret)
			return ret;
		module->next_code_offset += size_bytes;
		module->loaded_code_bytes += size_bytes;
		/* The kernel before it may have prefetched these bytes. */
		kernel->module_number = take_number(module->device);
	}
	cubin_scan_kernel(info, chip);
	cubin_find_kernel_traits(&module->cubin, info, chip);
	kernel_init(kernel, module, info, buffer->va + offset,
		    module->launch_heads + (size_t)index * launch_head_bytes(chip));
	atomic_store(&kernel->is_loaded, true);
	return 0;
}

int module_get_kernel(struct gpu_module *module, uint32_t index, struct gpu_kernel **kernel_out)
{
	struct gpu_kernel *kernel = &module->kernels[index];
	int ret = 0;

	if (!atomic_load(&kernel->is_loaded)) {
		pthread_mutex_lock(&module->code_lock);
		ret = atomic_load(&kernel->is_loaded) ? 0 : load_kernel(module, index);
		pthread_mutex_unlock(&module->code_lock);
	}
	if (!ret)
		*kernel_out = kernel;
	return ret;
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/copy/copier.h"
#include "core/copy/route.h"
#include "core/module/module.h"
#include "hw/push_copy.h"
#include "util/variable.h"

static int load_kernels(struct gpu_device *device, struct copier *copier)
{
	struct gpu_module *module;
	int ret = module_load_builtin(device, BUILTIN_COPY, &module);

	if (!ret)
		ret = gpu_module_find_kernel(module, "libgpu_copy", &copier->copy_kernel);
	if (!ret)
		ret = gpu_module_find_kernel(module, "libgpu_copy_array", &copier->array_kernel);
	if (!ret)
		ret = gpu_module_find_kernel(module, "libgpu_upload", &copier->upload_kernel);
	return ret ? ret : gpu_module_find_kernel(module, "libgpu_fill", &copier->fill_kernel);
}

static int need_kernels(struct gpu_device *device)
{
	struct copier *copier = device->copier;
	int ret;

	pthread_mutex_lock(&copier->load_lock);
	ret = copier->is_loaded ? 0 : load_kernels(device, copier);
	copier->is_loaded = !ret;
	pthread_mutex_unlock(&copier->load_lock);
	return ret;
}

int copier_init(struct gpu_device *device)
{
	uint64_t split_bytes = PUSH_COPY_MAX_BYTES;
	struct copier *copier;
	/* For tests, which cannot all afford a copy of gigabytes. */
	int ret = variable_read_number("LIBGPU_COPY_SPLIT_BYTES", PUSH_FILL_UNIT_BYTES, split_bytes,
				       &split_bytes);

	if (ret)
		return ret;
	copier = calloc(1, sizeof(*copier));
	if (!copier)
		return fail_no_memory();
	copier->split_bytes = align_down(split_bytes, PUSH_FILL_UNIT_BYTES);
	thread_pool_init(&copier->threads);
	for (size_t i = 0; i < MAX_QUEUES; i++)
		pthread_mutex_init(&copier->staging[i].lock, NULL);
	pthread_mutex_init(&copier->load_lock, NULL);
	device->copier = copier;
	device->hooks.upload = route_upload;
	device->hooks.load_copy_kernels = need_kernels;
	return 0;
}

void copier_release(struct gpu_device *device)
{
	struct copier *copier = device->copier;

	thread_pool_fini(&copier->threads);
	for (size_t i = 0; i < MAX_QUEUES; i++)
		pthread_mutex_destroy(&copier->staging[i].lock);
	pthread_mutex_destroy(&copier->load_lock);
	free(copier);
}

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "core/memory/reclaim.h"
#include "core/module/image.h"
#include "core/module/module.h"
#include "elf/fatbin.h"
#include "util/file.h"

static void free_module(struct gpu_module *module)
{
	cubin_release(&module->cubin);
	pthread_mutex_destroy(&module->code_lock);
	free(module->code_buffers);
	free(module->file);
	free(module->kernels);
	free(module->launch_heads);
	free(module);
}

static void unload(struct gpu_module *module)
{
	struct gpu_device *device = module->device;

	for (uint32_t i = 0; i < module->cubin.variable_count; i++)
		memory_withdraw(device, module->image->va + module->cubin.variables[i].range.offset,
				GPU_MEMORY_VARIABLE);
	pthread_mutex_lock(&device->modules->lock);
	list_remove(&module->link);
	pthread_mutex_unlock(&device->modules->lock);
	module_free_managed(module);
	for (size_t i = 0; i < module->code_buffer_count; i++)
		buffer_retire(device, module->code_buffers[i]);
	buffer_retire(device, module->image);
	free_module(module);
}

static int publish_variables(struct gpu_module *module)
{
	for (uint32_t i = 0; i < module->cubin.variable_count; i++) {
		const struct cubin_range *range = &module->cubin.variables[i].range;
		struct region region = {
			.range = { module->image->va + range->offset, range->size_bytes },
			.kind = GPU_MEMORY_VARIABLE,
			.owner = module,
		};
		int ret = memory_publish(module->device, NULL, &region);

		/* A variable may have a second name. */
		if (ret && ret != -EEXIST)
			return ret;
	}
	return 0;
}

static int resolve_imports(struct gpu_module *module)
{
	for (uint32_t i = 0; i < module->cubin.import_count; i++) {
		struct cubin_import *import = &module->cubin.imports[i];
		struct module_function function;
		int ret = module->device->hooks.services->resolve(module->device, import->name,
								  &function);

		if (ret == -ENOENT)
			continue;
		if (ret)
			return ret;
		import->va = function.va;
		import->registers = function.registers;
		import->stack_bytes = function.stack_bytes;
		import->services = function.services;
	}
	cubin_link_imports(&module->cubin);
	return 0;
}

static int upload(struct gpu_module *module)
{
	struct gpu_device *device = module->device;
	const struct cubin *cubin = &module->cubin;
	size_t head_bytes = launch_head_bytes(device->chip);
	int ret;

	module->kernels = calloc(cubin->kernel_count + 1, sizeof(*module->kernels));
	module->launch_heads = calloc(cubin->kernel_count + 1, head_bytes);
	if (!module->kernels || !module->launch_heads)
		return fail_no_memory();
	ret = module_write_image(module);
	if (ret)
		return ret;

	pthread_mutex_lock(&device->modules->lock);
	list_append(&device->modules->all, &module->link);
	pthread_mutex_unlock(&device->modules->lock);
	return 0;
}

/* @owned is NULL, or the cubin's allocation, which the module takes over even if this fails. */
static int load_cubin(struct gpu_device *device, const void *cubin, size_t size_bytes, void *owned,
		      bool is_builtin, struct gpu_module **module_out)
{
	struct gpu_module *module = calloc(1, sizeof(*module));
	int ret;

	if (!module) {
		free(owned);
		return fail_no_memory();
	}
	module->device = device;
	module->file = owned;
	module->is_builtin = is_builtin;
	pthread_mutex_init(&module->code_lock, NULL);
	ret = cubin_parse(&module->cubin, cubin, size_bytes, device->chip);
	if (!ret)
		ret = resolve_imports(module);
	if (!ret)
		ret = upload(module);
	if (ret)
		free_module(module);
	else
		*module_out = module;
	return ret;
}

int module_load_builtin(struct gpu_device *device, enum builtin builtin,
			struct gpu_module **module_out)
{
	const struct builtin_cubin *cubin = &device->chip->builtins->cubins[builtin];

	return load_cubin(device, cubin->start, (uintptr_t)cubin->end - (uintptr_t)cubin->start,
			  NULL, true, module_out);
}

static int compile(const struct chip *chip, struct gpu_code *code)
{
	struct gpu_build_desc desc = { .size = sizeof(desc), .sm_version = chip->sm_version };
	struct gpu_image ptx = { code->bytes, code->size_bytes };
	int ret = gpu_image_compile(&ptx, &desc, code);

	free((void *)ptx.bytes);
	return ret;
}

static int load_image(struct gpu_device *device, const void *image, size_t size_bytes,
		      uint32_t flags, struct gpu_module **module_out)
{
	struct gpu_code code = { .size = sizeof(code) };
	struct gpu_image cubin;
	int ret;

	if ((flags & GPU_MODULE_KEEP_IMAGE) &&
	    !image_find_cubin(image, size_bytes, device->chip, &cubin))
		return load_cubin(device, cubin.bytes, cubin.size_bytes, NULL, false, module_out);
	ret = image_extract(image, size_bytes, device->chip, &code);
	if (ret)
		return ret == -ENOENT ? -ENOEXEC : ret;
	ret = code.kind == GPU_CODE_PTX ? compile(device->chip, &code) : 0;
	return ret ? ret :
		     load_cubin(device, code.bytes, code.size_bytes, code.bytes, false, module_out);
}

static int check_load(struct gpu_device *device, uint32_t flags, struct gpu_module **module_out)
{
	int ret = device_check_alive(device);

	if (!ret)
		ret = check_flags(flags, GPU_MODULE_KEEP_IMAGE);
	return ret || module_out ? ret : fail_null("module_out");
}

int gpu_module_load(struct gpu_device *device, const void *image, size_t size_bytes, uint32_t flags,
		    struct gpu_module **module_out)
{
	struct gpu_module *module;
	int ret = check_load(device, flags, module_out);

	if (ret)
		return ret;
	if (!image)
		return fail_null("image");
	if (size_bytes > GPU_MODULE_MAX_BYTES)
		return fail(-EFBIG, "the image has %zu bytes, beyond the limit of %u", size_bytes,
			    GPU_MODULE_MAX_BYTES);
	ret = load_image(device, image, size_bytes, flags, &module);
	if (ret)
		return ret;
	device->modules->has_user_code = true;
	ret = publish_variables(module);
	if (!ret)
		ret = module_alloc_managed(module);
	if (ret)
		unload(module);
	else
		*module_out = module;
	return ret;
}

static int check_start(const void *start, size_t size_bytes, const void *chip)
{
	if (fatbin_has_magic(start, size_bytes) || image_may_be_ptx(start, size_bytes))
		return 0;
	return cubin_check_start(start, size_bytes, chip);
}

int gpu_module_load_file(struct gpu_device *device, const char *path, uint32_t flags,
			 struct gpu_module **module_out)
{
	size_t size_bytes;
	void *image;
	int ret = check_load(device, flags, module_out);

	if (ret)
		return ret;
	if (!path)
		return fail_null("path");
	ret = file_read_whole(path, GPU_MODULE_MAX_BYTES,
			      &(struct file_probe){ check_start, device->chip }, &image,
			      &size_bytes);
	if (!ret) {
		ret = gpu_module_load(device, image, size_bytes, 0, module_out);
		free(image);
	}
	return ret ? fail(ret, "%s: %s", path, error_text()) : 0;
}

int gpu_module_unload(struct gpu_module *module)
{
	int ret = module ? device_check(module->device) : 0;

	if (!ret && module)
		unload(module);
	return ret;
}

int modules_init(struct gpu_device *device)
{
	struct module_set *modules = calloc(1, sizeof(*modules));

	if (!modules)
		return fail_no_memory();
	pthread_mutex_init(&modules->lock, NULL);
	list_init(&modules->all);
	device->modules = modules;
	return 0;
}

void modules_release(struct gpu_device *device)
{
	list_for_each_entry_safe(struct gpu_module, module, &device->modules->all, link)
		free_module(module);
	pthread_mutex_destroy(&device->modules->lock);
	free(device->modules);
}

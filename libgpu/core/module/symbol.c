// SPDX-License-Identifier: MIT
/* Finding a module's kernels, variables and functions. */
#include <stdlib.h>
#include <string.h>

#include "core/memory/buffer.h"
#include "core/module/module.h"
#include "hw/sass.h"

static int compare_name_to_kernel(const void *name, const void *kernel)
{
	return strcmp(name, ((const struct cubin_kernel *)kernel)->name);
}

static int fail_no_kernel(const struct gpu_module *module, const char *name)
{
	for (uint32_t i = 0; *name && i < module->cubin.kernel_count; i++) {
		const char *symbol = module->cubin.kernels[i].name;

		if (strstr(symbol, name))
			return fail(-ENOENT, "the module has no kernel %s; it has %s", name,
				    symbol);
	}
	return fail(-ENOENT, "the module has no kernel %s", name);
}

int gpu_module_find_kernel(struct gpu_module *module, const char *name,
			   struct gpu_kernel **kernel_out)
{
	const struct cubin_kernel *info;
	struct gpu_kernel *kernel;
	int ret = handle_check(module);

	if (ret)
		return ret;
	if (!name || !kernel_out)
		return fail_null(name ? "kernel_out" : "name");
	info = bsearch(name, module->cubin.kernels, module->cubin.kernel_count, sizeof(*info),
		       compare_name_to_kernel);
	if (!info)
		return fail_no_kernel(module, name);
	ret = module_get_kernel(module, info - module->cubin.kernels, &kernel);
	if (!ret)
		ret = kernel_check_supported(kernel);
	if (!ret)
		*kernel_out = kernel;
	return ret;
}

int gpu_module_kernel_count(struct gpu_module *module, uint32_t *count_out)
{
	int ret = handle_check(module);

	if (ret)
		return ret;
	if (!count_out)
		return fail_null("count_out");
	*count_out = module->cubin.kernel_count;
	return 0;
}

static int check_index(struct gpu_module *module, uint32_t index, const void *out, const char *name)
{
	int ret = handle_check(module);

	if (ret)
		return ret;
	if (!out)
		return fail_null(name);
	if (index >= module->cubin.kernel_count)
		return fail(-ENOENT, "there is no kernel %u: the module has %u", index,
			    module->cubin.kernel_count);
	return 0;
}

int gpu_module_get_kernel(struct gpu_module *module, uint32_t index, struct gpu_kernel **kernel_out)
{
	int ret = check_index(module, index, kernel_out, "kernel_out");

	return ret ? ret : module_get_kernel(module, index, kernel_out);
}

int gpu_module_get_kernel_name(struct gpu_module *module, uint32_t index, const char **name_out)
{
	int ret = check_index(module, index, name_out, "name_out");

	if (!ret)
		*name_out = module->cubin.kernels[index].name;
	return ret;
}

int gpu_module_find_variable(struct gpu_module *module, const char *name, uint64_t *address_out,
			     uint64_t *size_bytes_out)
{
	const struct cubin_variable *variable;
	int ret = handle_check(module);

	if (ret)
		return ret;
	if (!name || !address_out)
		return fail_null(name ? "address_out" : "name");
	variable = cubin_find_variable(&module->cubin, name);
	if (!variable)
		return fail(-ENOENT, "the module has no variable %s", name);
	if (variable->is_managed)
		*address_out = module->managed_va + variable->managed_offset;
	else
		*address_out = module->image->va + variable->range.offset;
	if (size_bytes_out)
		*size_bytes_out = variable->range.size_bytes;
	return 0;
}

int module_find_function(const struct gpu_module *module, const char *name,
			 struct module_function *function_out)
{
	for (uint32_t i = 0; i < module->cubin.function_count; i++) {
		const struct cubin_function *function = &module->cubin.functions[i];

		if (strcmp(function->name, name) != 0)
			continue;
		*function_out = (struct module_function){
			.va = module->image->va + function->range.offset,
			.registers = function->registers,
			.stack_bytes = function->frame_bytes,
		};
		return 0;
	}
	return fail(-ENOENT, "the module has no function %s", name);
}

static bool find_in_module(const struct gpu_module *module, uint64_t va, struct code_place *place)
{
	for (uint32_t i = 0; i < module->cubin.kernel_count; i++) {
		const struct gpu_kernel *kernel = &module->kernels[i];

		if (!atomic_load(&kernel->is_loaded))
			continue;
		*place = (struct code_place){ &module->cubin, kernel->info->code,
					      va - kernel->hw.code_va };
		/* A launch that starts there is the kernel's too. */
		if (kernel->hw.has_prologue && va + LAUNCH_PROLOGUE_BYTES == kernel->hw.code_va)
			place->offset = 0;
		if (place->offset < place->function->range.size_bytes)
			return true;
	}
	for (uint32_t i = 0; i < module->cubin.function_count; i++) {
		const struct cubin_function *function = &module->cubin.functions[i];

		*place = (struct code_place){ &module->cubin, function,
					      va - module->image->va - function->range.offset };
		if (!function->is_separate && place->offset < function->range.size_bytes)
			return true;
	}
	return false;
}

bool module_find_code(struct gpu_device *device, uint64_t va, struct code_place *place_out)
{
	list_for_each_entry(const struct gpu_module, module, &device->modules->all, link) {
		if (find_in_module(module, va, place_out))
			return true;
	}
	return false;
}

bool module_has_trap_at(struct gpu_device *device, uint64_t va)
{
	struct code_place place;

	return va % SASS_INSTRUCTION_BYTES == 0 && module_find_code(device, va, &place) &&
	       range_fits(place.offset, SASS_INSTRUCTION_BYTES, place.function->range.size_bytes) &&
	       sass_is_trap(device->chip->opcodes, place.function->bytes + place.offset);
}

/* It reads the file, since reading VRAM is slow. */
bool kernel_may_watch_host(const struct gpu_kernel *kernel)
{
	const struct cubin_function *code = kernel->info->code;
	signed char found = -1;

	if (kernel->watches_host)
		return kernel->watches_host > 0;
	for (uint64_t i = 0; i < code->range.size_bytes / SASS_INSTRUCTION_BYTES && found < 0; i++)
		found = sass_is_system_access(code->bytes + i * SASS_INSTRUCTION_BYTES) ? 1 : -1;
	((struct gpu_kernel *)kernel)->watches_host = found;
	return found > 0;
}

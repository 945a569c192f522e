// SPDX-License-Identifier: MIT
/* What is worked out once for a kernel, and the questions that a user can ask of one. */
#include "core/memory/buffer.h"
#include "core/module/module.h"

/*
 * A kernel that hands over by itself, and may then spin for another stream, could find that the
 * next launch's blocks have taken that stream's SMs. The checker knows no latches.
 */
static bool may_hand_over(const struct gpu_device *device, const struct cubin_kernel *info)
{
	return device->chip->prologue && !device->hooks.checker && !info->may_spin_after_hand_over;
}

static void prepare_hw(struct hw_kernel *hw, const struct gpu_module *module,
		       const struct cubin_kernel *info, uint64_t code_va, void *head)
{
	const struct gpu_device *device = module->device;

	*hw = (struct hw_kernel){
		.context = &device->context,
		.code_va = code_va,
		.code_bytes = info->code->range.size_bytes,
		.has_prologue = device->chip->prologue && info->code->is_separate,
		.may_hand_over = may_hand_over(device, info),
		.registers = info->registers,
		.barriers = info->barriers,
		.shared_bytes = info->shared_bytes,
		.param_offset = info->param_offset,
		.param_bytes = info->param_bytes,
		.warps_per_sm = chip_warps_by_registers(device->chip, info->registers),
	};
	for (size_t i = 0; i < CONSTANT_BANKS; i++) {
		if (info->banks[i].size_bytes)
			hw->banks[i] = (struct hw_bank){ module->image->va + info->banks[i].offset,
							 info->banks[i].size_bytes };
	}
	hw->banks[BANK_LAUNCH].size_bytes = info->param_offset + info->param_bytes;
	launch_prepare(hw, head);
}

void kernel_init(struct gpu_kernel *kernel, const struct gpu_module *module,
		 const struct cubin_kernel *info, uint64_t code_va, void *head)
{
	const struct chip *chip = module->device->chip;

	kernel->device = module->device;
	kernel->info = info;
	kernel->cubin = &module->cubin;
	prepare_hw(&kernel->hw, module, info, code_va, head);

	kernel->max_threads = min_u64((uint64_t)kernel->hw.warps_per_sm * WARP_THREADS,
				      chip->max_threads_per_block);
	if (info->launch_bound_threads)
		kernel->max_threads = min_u64(kernel->max_threads, info->launch_bound_threads);
	kernel->max_dynamic_shared_bytes = chip->shared_bytes_per_sm - info->shared_bytes;
}

int kernel_refuse(const struct gpu_kernel *kernel)
{
	int ret = cubin_refuse(&kernel->info->refusal, kernel->device->chip);

	return fail(ret, "kernel %s cannot run: %s", kernel->info->name, error_text());
}

int gpu_kernel_get_name(struct gpu_kernel *kernel, const char **name_out)
{
	int ret = handle_check(kernel);

	if (ret)
		return ret;
	if (!name_out)
		return fail_null("name_out");
	*name_out = kernel->info->name;
	return 0;
}

static int64_t attribute(const struct gpu_kernel *kernel, enum gpu_kernel_attribute key)
{
	const struct cubin_kernel *info = kernel->info;

	switch (key) {
	case GPU_KERNEL_REGISTERS_PER_THREAD:
		return info->registers;
	case GPU_KERNEL_LOCAL_BYTES_PER_THREAD:
		return info->frame_bytes;
	case GPU_KERNEL_STATIC_SHARED_BYTES:
		return info->shared_bytes - kernel->device->chip->reserved_shared_bytes;
	case GPU_KERNEL_MAX_DYNAMIC_SHARED_BYTES:
		return kernel->max_dynamic_shared_bytes;
	case GPU_KERNEL_MAX_THREADS_PER_BLOCK:
		return kernel->max_threads;
	case GPU_KERNEL_PARAM_COUNT:
		return info->param_count;
	case GPU_KERNEL_PARAM_BYTES:
		return info->param_bytes;
	case GPU_KERNEL_CLUSTER_X:
	case GPU_KERNEL_CLUSTER_Y:
	case GPU_KERNEL_CLUSTER_Z:
		return info->cluster[key - GPU_KERNEL_CLUSTER_X];
	case GPU_KERNEL_NEEDS_CLUSTER:
		return info->needs_cluster || info->cluster[0];
	case GPU_KERNEL_CONSTANT_BYTES:
		return (int64_t)info->banks[BANK_VARIABLES].size_bytes;
	case GPU_KERNEL_PTX_VERSION:
		return kernel->cubin->ptx_version;
	case GPU_KERNEL_SM_VERSION:
		return kernel->cubin->sm_version;
	case GPU_KERNEL_MAX_CLUSTER_BLOCKS:
		return kernel_max_cluster_blocks(kernel);
	}
	return fail(-EINVAL, "unknown kernel attribute key %d", key);
}

int gpu_kernel_get_attribute(struct gpu_kernel *kernel, enum gpu_kernel_attribute key,
			     uint64_t *value_out)
{
	int ret = handle_check(kernel);
	int64_t value;

	if (ret)
		return ret;
	if (!value_out)
		return fail_null("value_out");
	value = attribute(kernel, key);
	if (value < 0)
		return (int)value;
	*value_out = value;
	return 0;
}

int gpu_kernel_get_param(struct gpu_kernel *kernel, uint32_t index, uint32_t *offset_out,
			 uint32_t *size_bytes_out)
{
	int ret = handle_check(kernel);

	if (ret)
		return ret;
	if (index >= kernel->info->param_count)
		return fail(-ENOENT, "there is no parameter %u: %s has %u", index,
			    kernel->info->name, kernel->info->param_count);
	if (offset_out)
		*offset_out = kernel->info->params[index].offset;
	if (size_bytes_out)
		*size_bytes_out = kernel->info->params[index].size_bytes;
	return 0;
}

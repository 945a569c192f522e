// SPDX-License-Identifier: MIT
#include <assert.h>
#include <string.h>

#include "core/memory/local.h"
#include "core/services/services.h"
#include "core/stream/launch.h"
#include "core/stream/turn.h"
#include "core/texture/slot.h"

static_assert(LAUNCH_IMAGE_MAX_BYTES <= COMMAND_MAX_DATA_BYTES, "a launch fits");

void launch_set_shape(struct hw_launch *launch, const struct gpu_kernel *kernel,
		      const struct gpu_launch_desc *desc)
{
	launch->kernel = &kernel->hw;
	memcpy(launch->grid, desc->grid, sizeof(launch->grid));
	memcpy(launch->block, desc->block, sizeof(launch->block));
	memcpy(launch->cluster, launch_cluster(kernel, desc), sizeof(launch->cluster));
	launch->dynamic_shared_bytes = desc->dynamic_shared_bytes;
	launch->shared_carveout_bytes = desc->shared_carveout_bytes;
	launch->has_no_textures = false;
	launch->cooperative = desc->flags & GPU_LAUNCH_COOPERATIVE;
	/* Even 128 kernels of one block leave SMs free, so these cannot starve the others. */
	launch->priority = launch_priority(desc);
	if ((desc->grid[0] | desc->grid[1] | desc->grid[2]) == 1)
		launch->priority = min_u64(launch->priority + 1, GPU_LAUNCH_MAX_PRIORITY);
}

void launch_pack_args(void *params, const struct gpu_kernel *kernel,
		      const struct gpu_launch_desc *desc)
{
	for (uint32_t i = 0; i < desc->arg_count; i++)
		memcpy((char *)params + kernel->info->params[i].offset, desc->args[i].value,
		       desc->args[i].size_bytes);
}

void launch_prepare_queue(struct command *command, uint64_t module_number, bool uses_stack)
{
	struct queue *queue = command->queue;

	if (uses_stack && queue->local.setter)
		command_wait_for(command, queue->local.setter, queue->local.set_point, true);
	/* The module may lie where an unloaded one did. */
	if (module_number > queue->modules_seen) {
		push_invalidate_code(&command->push);
		queue->modules_seen = module_number;
	}
}

static int queue_launch(struct gpu_stream *stream, const struct gpu_kernel *kernel,
			const struct gpu_launch_desc *desc)
{
	uint32_t stack_bytes = kernel_stack_bytes(kernel);
	struct queue *queue = stream->queue;
	struct hw_launch launch;
	struct command command;
	int ret = services_require(stream->device, kernel->info->services);

	if (!ret && stack_bytes)
		ret = local_pool_reserve(queue, stack_bytes);
	launch_set_shape(&launch, kernel, desc);
	if (!ret)
		ret = command_begin(&command, queue, launch_image_bytes(&launch), COMMAND_COMPUTE);
	if (ret)
		return ret;

	launch_prepare_queue(&command, kernel->module_number, stack_bytes);
	command.workload.code_va = kernel->hw.code_va;
	/* The pool's size, not the kernel's, so that concurrent kernels agree on its layout. */
	launch.local_bytes_per_thread = stack_bytes ? queue->local.bytes_per_thread : 0;
	launch.has_no_textures =
		!atomic_load_explicit(&stream->device->textures->is_used, memory_order_relaxed);
	chain_place_launch(&command, &launch);
	launch_pack_args(launch_encode(queue->launch_image, &launch), kernel, desc);
	if (order_of(stream->device) && !module_of(kernel)->is_builtin)
		order_of(stream->device)->launch(stream, &launch);
	stream->last_point = chain_submit_launch(&command, &launch, queue->launch_image);
	stream->launch_point = stream->last_point;
	return 0;
}

static __attribute__((cold, noinline)) int trace_launch(struct gpu_stream *stream,
							const struct gpu_kernel *kernel,
							const struct gpu_launch_desc *desc)
{
	struct span *span;
	int ret = trace_of(stream)->begin_launch(stream, kernel->info->name, desc, &span);

	return ret ? ret : trace_end(stream, span, queue_launch(stream, kernel, desc));
}

static __attribute__((cold, noinline)) int launch_in_turn(struct gpu_stream *stream,
							  const struct gpu_kernel *kernel,
							  const struct gpu_launch_desc *desc)
{
	int ret;

	stream_hold_queue(stream);
	ret = turn_begin(stream);
	if (!ret)
		ret = trace_of(stream) ? trace_launch(stream, kernel, desc) :
					 queue_launch(stream, kernel, desc);
	ret = turn_end(stream, ret);
	stream_release_queue(stream);
	return ret;
}

static int launch(struct gpu_stream *stream, const struct gpu_kernel *kernel,
		  const struct gpu_launch_desc *desc, bool builtin)
{
	struct gpu_launch_desc complete;
	int ret = handle_check(stream);

	if (ret)
		return ret;
	if (!kernel)
		return fail_null("kernel");
	if (kernel->device != stream->device)
		return fail(-EINVAL, "the kernel and the stream belong to different devices");
	ret = shape_complete(&desc, &complete) ?: launch_check(kernel, desc);
	if (ret)
		return device_note_refusal(stream->device, ret);
	if (__builtin_expect(stream->device->managed_movable, 0) && !builtin)
		stream->device->hooks.migration->note_launch(stream, kernel, desc);
	if (launch_needs_turn(stream->device, desc->flags & GPU_LAUNCH_COOPERATIVE) &&
	    !stream->branch)
		return launch_in_turn(stream, kernel, desc);
	if (trace_of(stream) && !builtin)
		return trace_launch(stream, kernel, desc);
	if (stream->branch)
		return capture_of(stream)->launch(stream, kernel, desc, builtin);
	stream_hold_queue(stream);
	ret = queue_launch(stream, kernel, desc);
	stream_release_queue(stream);
	return ret;
}

int gpu_launch(struct gpu_stream *stream, struct gpu_kernel *kernel,
	       const struct gpu_launch_desc *desc)
{
	return launch(stream, kernel, desc, false);
}

int stream_launch_builtin(struct gpu_stream *stream, struct gpu_kernel *kernel,
			  const struct gpu_launch_desc *desc)
{
	return launch(stream, kernel, desc, true);
}

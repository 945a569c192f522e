// SPDX-License-Identifier: MIT
/* A node's own copy of its work, which points to nothing of the caller's. */
#include <stdlib.h>
#include <string.h>

#include "cuda/driver/graph/graph.h"
#include "cuda/driver/memory/memory.h"

#define MAX_ARG_ALIGN 128

/* CUDA's "extra" list, for arguments in one buffer. */
struct packed_args {
	void *extra[5];
	size_t size_bytes;
	struct gpu_arg args[];
};

/* The caller can read the arguments in place. A type's alignment divides its size. */
static size_t align_of(const struct gpu_arg *arg)
{
	return min_u64(arg->size_bytes & -arg->size_bytes, MAX_ARG_ALIGN) ?: 1;
}

/* No more than is needed, since beyond malloc()'s own an allocation is several times as slow. */
static size_t align_of_all(const struct gpu_launch_desc *desc)
{
	size_t align = sizeof(void *);

	for (uint32_t i = 0; i < desc->arg_count; i++)
		align = max_u64(align, align_of(&desc->args[i]));
	return align;
}

/* One allocation: CUDA's list, then libgpu's list of arguments, then the values. */
static void **copy_packed_args(struct gpu_launch_desc *desc)
{
	size_t lists_bytes = sizeof(struct packed_args) + desc->arg_count * sizeof(struct gpu_arg);
	size_t align = align_of_all(desc), offset = align_up(lists_bytes, align);
	uintptr_t start = UINTPTR_MAX, end = 0;
	struct packed_args *packed;
	char *buffer;

	for (uint32_t i = 0; i < desc->arg_count; i++) {
		start = min_u64(start, (uintptr_t)desc->args[i].value);
		end = max_u64(end, (uintptr_t)desc->args[i].value + desc->args[i].size_bytes);
	}
	packed = aligned_alloc(align, align_up(offset + end - start, align));
	if (!packed)
		return NULL;
	buffer = memcpy((char *)packed + offset, va_to_pointer(start), end - start);
	*packed = (struct packed_args){
		{ va_to_pointer(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT), &packed->size_bytes,
		  va_to_pointer(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT), buffer },
		end - start,
	};
	for (uint32_t i = 0; i < desc->arg_count; i++)
		packed->args[i] =
			(struct gpu_arg){ buffer + ((uintptr_t)desc->args[i].value - start),
					  desc->args[i].size_bytes };
	desc->args = packed->args;
	return packed->extra;
}

/* The same, where CUDA's list has a pointer to each argument. */
static void **copy_args(struct gpu_launch_desc *desc)
{
	size_t offset = desc->arg_count * (sizeof(void *) + sizeof(struct gpu_arg));
	size_t align = align_of_all(desc), size_bytes = offset;
	struct gpu_arg *args;
	void **pointers;

	for (uint32_t i = 0; i < desc->arg_count; i++)
		size_bytes =
			align_up(size_bytes, align_of(&desc->args[i])) + desc->args[i].size_bytes;
	pointers = aligned_alloc(align, align_up(size_bytes ?: 1, align));
	if (!pointers)
		return NULL;
	args = (struct gpu_arg *)(pointers + desc->arg_count);
	for (uint32_t i = 0; i < desc->arg_count; i++) {
		size_t arg_bytes = desc->args[i].size_bytes;

		offset = align_up(offset, align_of(&desc->args[i]));
		pointers[i] = memcpy((char *)pointers + offset, desc->args[i].value, arg_bytes);
		args[i] = (struct gpu_arg){ pointers[i], arg_bytes };
		offset += arg_bytes;
	}
	desc->args = args;
	return pointers;
}

static void *duplicate(const void *items, size_t count, size_t item_bytes)
{
	void *copy = calloc(count + 1, item_bytes);

	return copy && count ? memcpy(copy, items, count * item_bytes) : copy;
}

static struct heap_slot *slot_of(const struct work *work)
{
	return work_is_memory(work) ? work->memory.slot : NULL;
}

static cu_result copy_lists(struct work *work, void ***args_out)
{
	struct cu_alloc_params *alloc = &work->memory.params;
	struct cu_value_params *values = &work->values;
	void *copy;

	if (work->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
		values->ops = copy = duplicate(values->ops, values->count, sizeof(*values->ops));
	else if (work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC && alloc->access_count)
		alloc->access = copy =
			duplicate(alloc->access, alloc->access_count, sizeof(*alloc->access));
	else
		return CUDA_SUCCESS;
	*args_out = copy;
	return require_memory(copy);
}

/* Most work is a launch, which fills less than half of the structure. */
static cu_result assign_launch(struct work *to, const struct work *from, void ***args_out)
{
	struct gpu_launch_desc desc = from->launch.desc;

	*args_out = (from->launch.is_packed ? copy_packed_args : copy_args)(&desc);
	if (!*args_out)
		return CUDA_ERROR_OUT_OF_MEMORY;
	to->type = from->type;
	to->context = from->context;
	to->launch = from->launch;
	to->launch.desc.args = desc.args;
	return CUDA_SUCCESS;
}

static cu_result assign_other(struct work *to, const struct work *from, void ***args_out)
{
	struct work work = *from;
	cu_result ret = copy_lists(&work, args_out);

	if (ret)
		return ret;
	if (work_is_memory(&work))
		heap_move_reference(slot_of(to), slot_of(&work));
	*to = work;
	return CUDA_SUCCESS;
}

cu_result work_assign(struct work *to, void ***args, const struct work *from)
{
	void **copied = NULL;
	cu_result ret = from->type == CU_GRAPH_NODE_TYPE_KERNEL ? assign_launch(to, from, &copied) :
								  assign_other(to, from, &copied);

	if (ret)
		return ret;
	free(*args);
	*args = copied;
	return CUDA_SUCCESS;
}

void work_release(const struct work *work, void **args)
{
	if (slot_of(work))
		heap_move_reference(slot_of(work), NULL);
	free(args);
}

static cu_result check_context(const struct cu_context *context)
{
	if (context && context_is_keeper(context))
		return unsupported("a graph's use of pool memory that has outlived its context");
	return !context || context->gpu ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

cu_result work_check_alive(const struct work *work)
{
	if (work->type == CU_GRAPH_NODE_TYPE_KERNEL && !launch_is_loaded(&work->launch))
		return refuse(INVALID_VALUE, "the module of a kernel node has been unloaded");
	if (work_is_event(work) && work->event.handle->handle.id != work->event.id)
		return refuse(INVALID_VALUE, "the event of a node has been destroyed");
	if (work->type == CU_GRAPH_NODE_TYPE_MEMCPY)
		return check_context(work->copy.src.context) ?:
							       check_context(work->copy.dst.context);
	return check_context(work->context);
}

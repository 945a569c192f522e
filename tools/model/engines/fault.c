// SPDX-License-Identifier: MIT
#include "model/engines/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Documented: nverror.h of NVIDIA's open-gpu-kernel-modules 580.142. */
enum xid {
	XID_GRAPHICS_EXCEPTION = 13,
	XID_MMU = 31,
	XID_PUSH_BUFFER = 32,
	XID_COPY_ENGINE = 39,
	XID_CLASS = 69,
};

/* Assumed: each kind's Xid. Where the card would raise none, the closest unit's Xid is used. */
static const struct {
	enum xid xid;
	const char *name;
} kinds[] = {
	[MODEL_FAULT_UNMAPPED] = { XID_MMU, "MMU fault" },
	[MODEL_FAULT_RING] = { XID_PUSH_BUFFER, "bad ring" },
	[MODEL_FAULT_HEADER] = { XID_PUSH_BUFFER, "bad method header" },
	[MODEL_FAULT_SUBCHANNEL] = { XID_PUSH_BUFFER, "bad subchannel" },
	[MODEL_FAULT_CLASS] = { XID_CLASS, "wrong class" },
	[MODEL_FAULT_METHOD] = { XID_CLASS, "unknown method" },
	[MODEL_FAULT_METHOD_DATA] = { XID_CLASS, "bad method data" },
	[MODEL_FAULT_SEMAPHORE] = { XID_PUSH_BUFFER, "bad semaphore" },
	[MODEL_FAULT_COPY] = { XID_COPY_ENGINE, "bad copy" },
	[MODEL_FAULT_PHYSICAL] = { XID_COPY_ENGINE, "physical address" },
	[MODEL_FAULT_DESCRIPTOR] = { XID_GRAPHICS_EXCEPTION, "bad launch descriptor" },
	[MODEL_FAULT_LAUNCH_LIMIT] = { XID_GRAPHICS_EXCEPTION, "launch beyond a limit" },
	[MODEL_FAULT_SHARED_CONFIG] = { XID_GRAPHICS_EXCEPTION, "bad shared memory configuration" },
	[MODEL_FAULT_WINDOW] = { XID_GRAPHICS_EXCEPTION, "bad window" },
	[MODEL_FAULT_LOCAL_POOL] = { XID_GRAPHICS_EXCEPTION, "bad local memory pool" },
	[MODEL_FAULT_TEXTURE_POOL] = { XID_GRAPHICS_EXCEPTION, "bad texture pool" },
	[MODEL_FAULT_KERNEL] = { XID_GRAPHICS_EXCEPTION, "kernel exception" },
	[MODEL_FAULT_PREFETCH] = { XID_MMU, "prefetch fault" },
	[MODEL_FAULT_STALE_TLB] = { XID_MMU, "stale TLB entry" },
	[MODEL_FAULT_STALE_COMMAND] = { XID_PUSH_BUFFER, "stale command" },
	[MODEL_FAULT_STALE_DESCRIPTOR] = { XID_GRAPHICS_EXCEPTION, "stale launch descriptor" },
	[MODEL_FAULT_STALE_INSTRUCTION] = { XID_GRAPHICS_EXCEPTION, "stale instruction" },
	[MODEL_FAULT_STALE_CONSTANT] = { XID_GRAPHICS_EXCEPTION, "stale constant" },
	[MODEL_FAULT_STALE_DATA] = { XID_GRAPHICS_EXCEPTION, "stale data" },
	[MODEL_FAULT_STALE_TEXTURE] = { XID_GRAPHICS_EXCEPTION, "stale texture" },
	[MODEL_FAULT_UNFLUSHED] = { XID_PUSH_BUFFER, "missing system barrier" },
	[MODEL_FAULT_HOST_MEMORY] = { XID_GRAPHICS_EXCEPTION, "out of host memory" },
	[MODEL_FAULT_LATCH] = { XID_GRAPHICS_EXCEPTION, "bad use of a latch" },
};

static __attribute__((format(printf, 2, 0))) void append(struct model_fault *fault,
							 const char *format, va_list arguments)
{
	size_t used = strlen(fault->text);

	vsnprintf(fault->text + used, sizeof(fault->text) - used, format, arguments);
}

void model_fault_append(struct model_fault *fault, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	append(fault, format, arguments);
	va_end(arguments);
}

void model_fault_set(struct model_fault *fault, enum model_fault_kind kind, const char *format, ...)
{
	va_list arguments;

	if (fault->kind)
		return;
	fault->kind = kind;
	fault->xid = kinds[kind].xid;
	model_fault_append(fault, "%s: ", kinds[kind].name);
	va_start(arguments, format);
	append(fault, format, arguments);
	va_end(arguments);
}

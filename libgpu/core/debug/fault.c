// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/graph/graph.h"
#include "core/services/services.h"
#include "hw/xid.h"

#define MAX_SUSPECTS 4

/* The kernels that were next to finish when the fault came. */
struct suspects {
	const char *names[MAX_SUSPECTS];
	size_t count;
};

static void add_suspect(struct gpu_device *device, struct suspects *suspects, uint64_t code_va)
{
	const char *name;
	uint64_t offset;

	if (!code_va || !module_find_code(device, code_va, &name, &offset))
		return;
	for (size_t i = 0; i < suspects->count; i++) {
		if (!strcmp(suspects->names[i], name))
			return;
	}
	if (suspects->count < MAX_SUSPECTS)
		suspects->names[suspects->count++] = name;
}

static void add_lane_suspect(struct suspects *suspects, const struct lane *lane,
			     const struct workload *workload)
{
	uint64_t done = semaphore_load(lane->semaphore.cpu);

	for (uint64_t i = max_u64(done, workload->first_node); i < workload->end_node; i++) {
		const struct node *node = graph_node(lane->graph, i);

		if (node->lane != lane)
			continue;
		if (node->kind == NODE_LAUNCH)
			add_suspect(lane->graph->device, suspects, node->launch.code_va);
		return;
	}
}

static void add_queue_suspects(struct suspects *suspects, struct queue *queue)
{
	struct gpu_device *device = queue->device;
	uint64_t point = queue_progress(queue) + 1;
	struct workload workload = { 0 };

	pthread_mutex_lock(&queue->lock);
	if (point <= queue->last_point)
		workload = queue->records[point % QUEUE_RING_ENTRIES].workload;
	pthread_mutex_unlock(&queue->lock);

	add_suspect(device, suspects, workload.code_va);
	for (struct list *link = device->graphs.next; link != &device->graphs; link = link->next) {
		const struct gpu_graph *graph = container_of(link, struct gpu_graph, link);

		if (graph->number != workload.graph_number)
			continue;
		for (const struct lane *lane = graph->lanes; lane; lane = lane->next)
			add_lane_suspect(suspects, lane, &workload);
	}
}

static void name_kernel(struct gpu_device *device, struct fault *fault)
{
	struct suspects suspects = { 0 };
	const char *function;
	uint64_t offset;
	bool has_place = module_find_code(device, fault->cause.pc_va, &function, &offset);

	add_suspect(device, &suspects, fault->cause.code_va);
	if (!suspects.count) {
		for (unsigned int i = 0; i < device->queue_count; i++)
			add_queue_suspects(&suspects, device->queues[i]);
	}
	for (size_t i = 0; has_place && i < suspects.count; i++) {
		if (!strcmp(suspects.names[i], function))
			suspects = (struct suspects){ { function }, 1 };
	}

	if (suspects.count == 1)
		fault->kernel_name = strdup(suspects.names[0]);
	for (size_t i = 0; i < suspects.count; i++)
		error_set_text("%s%s %s", error_text(), i ? " or" : "; in kernel",
			       suspects.names[i]);
	if (has_place)
		error_set_text("%s, at %s+%#" PRIx64, error_text(), function, offset);
}

static void name_allocation(struct gpu_device *device, uint64_t va)
{
	const char *relation = "into";
	struct region nearest;
	struct va_range *range = &nearest.range;
	uint64_t distance;

	if (!region_find_nearest(&device->regions, va, &nearest))
		return;
	distance = va - range->va;
	if (va < range->va) {
		relation = "before";
		distance = range->va - va;
	} else if (distance >= range->size_bytes) {
		relation = "past the end of";
		distance -= range->size_bytes;
	}
	error_set_text("%s; that is %" PRIu64 " bytes %s the nearest allocation, of %" PRIu64
		       " bytes at %#" PRIx64,
		       error_text(), distance, relation, range->size_bytes, range->va);
}

static void record_fault(struct gpu_device *device, const struct backend_fault *cause)
{
	struct fault *fault = &device->fault;

	fault->cause = *cause;
	/* Measured: with no trap handler, a card takes a trap for an illegal instruction. */
	if (cause->kind == GPU_FAULT_INSTRUCTION && module_has_trap_at(device, cause->pc_va)) {
		fault->cause.kind = GPU_FAULT_TRAP;
		xid_set_error_cause(cause->xid, "a trap", NULL);
	}
	if (services_explain_fault(device))
		fault->cause = (struct backend_fault){ GPU_FAULT_ASSERT, cause->xid,
						       .code_va = cause->code_va };
	if (fault->cause.has_va)
		name_allocation(device, cause->va);
	if (fault->cause.kind == GPU_FAULT_STACK)
		error_set_text("%s; GPU_OPTION_STACK_BYTES makes the stack larger", error_text());
	name_kernel(device, fault);
	snprintf(fault->text, sizeof(fault->text), "%s", error_text());
	atomic_store(&device->faulted, true);
}

int fault_poll(struct gpu_device *device)
{
	struct backend_fault cause = { .kind = GPU_FAULT_OTHER };

	if (!atomic_load(&device->faulted) && device->ops->status(device->backend, &cause)) {
		services_deliver_text(device);
		pthread_mutex_lock(&device->lock);
		if (!atomic_load(&device->faulted))
			record_fault(device, &cause);
		pthread_mutex_unlock(&device->lock);
	}
	return device_check_fault(device);
}

int gpu_device_get_fault(struct gpu_device *device, struct gpu_fault_info *info)
{
	struct gpu_fault_info found = { 0 };
	const struct fault *fault;
	int ret = device_check(device);

	if (ret)
		return ret;
	if (!device->queue_count || !fault_poll(device))
		return fail(-ENOENT, "the device has not faulted");
	fault = &device->fault;
	found.flags = fault->cause.has_va ? GPU_FAULT_HAS_ADDRESS : 0;
	found.kind = fault->cause.kind;
	found.xid = fault->cause.xid;
	found.address = fault->cause.va;
	found.kernel_name = fault->kernel_name;
	found.text = fault->text;
	return write_output_struct(info, &found, sizeof(found), "info");
}

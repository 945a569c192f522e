// SPDX-License-Identifier: MIT
#include "core/memory/registration.h"

static int get_part(struct gpu_device *device, struct va_range pages, struct buffer **part_out)
{
	struct tree_node **parts = &device->memory->pinned.parts;
	struct tree_node *node = tree_at_or_above(*parts, pages.va);
	int ret;

	if (node && node->key == pages.va) {
		*part_out = container_of(node, struct buffer, node);
		(*part_out)->registrations++;
		return 0;
	}
	ret = buffer_pin(device, pages, part_out);
	if (ret)
		return ret;
	(*part_out)->registrations = 1;
	tree_insert(parts, &(*part_out)->node, pages.va);
	return 0;
}

void registration_unpin(struct gpu_device *device, struct registration *registration)
{
	for (size_t i = 0; i < REGISTRATION_PARTS; i++) {
		struct buffer *part = registration->parts[i];

		if (part && !--part->registrations) {
			tree_remove(&device->memory->pinned.parts, &part->node);
			buffer_destroy(device, part);
		}
	}
}

static int check_range(struct gpu_device *device, struct va_range range)
{
	const struct backend_caps *caps = &device->backend->caps;
	struct region other;

	if (va_ranges_overlap(range, device->memory->arena.range) ||
	    va_ranges_overlap(range, device->memory->command_arena.range))
		return fail(-EFAULT, "the range holds device addresses, not writable host memory");
	if (va_ranges_overlap(range, (struct va_range){ caps->reserved_va, caps->reserved_bytes }))
		return fail(-EFAULT,
			    "the driver uses these addresses on the GPU: register other memory");
	if (region_find(&device->memory->regions, range, &other))
		return fail(-EEXIST, "the memory at %p is already pinned",
			    va_to_pointer(max_u64(other.range.va, range.va)));
	return 0;
}

int registration_pin(struct gpu_device *device, struct registration *registration,
		     struct va_range range)
{
	uint64_t page = host_page_bytes(), end = range.va + range.size_bytes;
	uint64_t bounds[REGISTRATION_PARTS + 1] = {
		align_down(range.va, page),
		align_up(range.va, page),
		max_u64(align_down(end, page), align_up(range.va, page)),
		align_up(end, page),
	};
	int ret = check_range(device, range);

	for (size_t i = 0; i < REGISTRATION_PARTS && !ret; i++) {
		struct va_range pages = { bounds[i], bounds[i + 1] - bounds[i] };

		if (pages.size_bytes)
			ret = get_part(device, pages, &registration->parts[i]);
	}
	if (ret)
		registration_unpin(device, registration);
	return ret;
}

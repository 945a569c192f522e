// SPDX-License-Identifier: MIT
/* Memory and its mappings. Each address space is a model of its own. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "unit/nvrm/fake/module.h"

uint64_t free_vram_bytes(const struct fake_card *card)
{
	uint64_t bytes = card->vram_bytes;
	const struct object *object;

	for (object = module.newest; object; object = object->older) {
		if (object->class == CLASS_VIDEO_MEMORY && object->card == card)
			bytes -= object->memory.size_bytes;
	}
	return bytes;
}

uint32_t construct_vaspace(struct object *vaspace, const uint8_t *params)
{
	const struct model_config config = {
		.vram_bytes = vaspace->card->vram_bytes,
		.sm_count = vaspace->card->tpc_count * MODEL_SMS_PER_TPC,
	};

	if (!is_zero(params, 0,
		     module.branch == BRANCH_570 ? VASPACE_570_BYTES : VASPACE_580_BYTES))
		return reject("only the default address space is faked");
	return model_create(&config, &vaspace->model) ? STATUS_NO_MEMORY : STATUS_OK;
}

uint32_t construct_virtual_memory(struct object *range, const uint8_t *params)
{
	range->needs[0] = find_object(range->client, get32(params, VIRTUAL_VASPACE), CLASS_VASPACE);
	if (!range->needs[0] || !is_zero(params, 0, VIRTUAL_VASPACE))
		return reject("virtual memory must be the whole of an address space");
	range->model = range->needs[0]->model;
	return STATUS_OK;
}

static uint32_t size_memory(struct object *memory, const uint8_t *params, uint64_t page_bytes)
{
	uint64_t alignment = get64(params, MEMORY_ALIGNMENT);

	memory->memory.size_bytes = align_up(get64(params, MEMORY_SIZE), page_bytes);
	memory->memory.page_bytes = page_bytes;
	if (!get32(params, MEMORY_OWNER) || !memory->memory.size_bytes || alignment % page_bytes)
		return reject("memory needs an owner, a size, and an alignment of whole pages");
	return STATUS_OK;
}

uint32_t construct_video_memory(struct object *memory, const uint8_t *params)
{
	uint32_t attr = get32(params, MEMORY_ATTR), attr2 = get32(params, MEMORY_ATTR2), status;
	bool huge = ATTR_PAGE_SIZE(attr) == ATTR_HUGE_PAGES &&
		    ATTR2_HUGE_SIZE(attr2) == ATTR2_HUGE_2MIB;

	if (ATTR_LOCATION(attr) != ATTR_IN_VIDEO ||
	    (!huge && ATTR_PAGE_SIZE(attr) != ATTR_BIG_PAGES))
		return reject("attributes %#x are not those of VRAM in large pages", attr);
	memory->memory.is_contiguous = ATTR_PHYSICALITY(attr) == ATTR_CONTIGUOUS;
	status = size_memory(memory, params, huge ? MODEL_HUGE_PAGE_BYTES : MODEL_BIG_PAGE_BYTES);
	if (!status && memory->memory.size_bytes > free_vram_bytes(memory->card))
		return STATUS_NO_MEMORY;
	return status;
}

uint32_t construct_system_memory(struct object *memory, const uint8_t *params)
{
	uint32_t attr = get32(params, MEMORY_ATTR);

	if (ATTR_LOCATION(attr) != ATTR_IN_PCI || ATTR_COHERENCY(attr) != ATTR_CACHED)
		return reject("attributes %#x are not those of cached host memory", attr);
	return size_memory(memory, params, MODEL_PAGE_BYTES);
}

uint32_t construct_usermode(struct object *usermode, const uint8_t *params)
{
	if (!params[USERMODE_BAR1] || params[USERMODE_PRIVILEGED])
		return reject("the doorbell must be the unprivileged one, through BAR1");
	usermode->memory.size_bytes = USERMODE_BYTES;
	usermode->memory.is_contiguous = true;
	return STATUS_OK;
}

static uint32_t construct_pinned(struct object *memory, const uint8_t *args)
{
	uint64_t address = get64(args, NVOS02_ADDRESS), size_bytes = get64(args, NVOS02_LIMIT) + 1;
	const struct object *vaspace = find_child(memory->parent, CLASS_VASPACE);
	struct model_memory *pinned;
	int ret = vaspace ? model_pin_host(vaspace->model, (void *)(uintptr_t)address, size_bytes,
					   &pinned) :
			    -EINVAL;

	/* The model was used only to check that the pages are writable. */
	if (ret == -EFAULT)
		return STATUS_INVALID_ADDRESS;
	if (ret)
		return reject("cannot pin %#" PRIx64 ": %s", address, strerror(-ret));
	model_free_memory(vaspace->model, pinned);
	memory->memory.pinned_address = address;
	memory->memory.size_bytes = size_bytes;
	return STATUS_OK;
}

uint32_t escape_pin(struct file *file, uint8_t *args)
{
	struct object *device = find_argument(file, args, NVOS02_PARENT, CLASS_DEVICE);
	uint32_t flags = get32(args, NVOS02_FLAGS);

	if (!device || device->card != file->card ||
	    get32(args, NVOS02_CLASS) != CLASS_OS_DESCRIPTOR)
		return reject("pages are pinned under the device of a registered file");
	if (NVOS02_LOCATION(flags) != NVOS02_IN_PCI || NVOS02_MAPPING(flags) != NVOS02_NO_MAP ||
	    NVOS02_COHERENCY(flags) != NVOS02_CACHED ||
	    NVOS02_PHYSICALITY(flags) != NVOS02_NONCONTIGUOUS)
		return reject("flags %#x do not describe a process's own pages", flags);
	return add_object(device, get32(args, NVOS02_OBJECT), CLASS_OS_DESCRIPTOR, args,
			  construct_pinned);
}

static void *map_pages(const struct object *memory, void *fixed_address)
{
	void *cpu = mmap(fixed_address, memory->memory.size_bytes, PROT_READ | PROT_WRITE,
			 MAP_SHARED | (fixed_address ? MAP_FIXED : 0), memory->memory.fd, 0);

	if (cpu == MAP_FAILED)
		abort();
	return cpu;
}

/* The pages are a file, which the backend, the fake and the model can each map and unmap. */
static void create_pages(struct object *memory)
{
	memory->memory.fd = memfd_create("fake-nvrm", MFD_CLOEXEC);
	if (memory->memory.fd < 0 || ftruncate(memory->memory.fd, (off_t)memory->memory.size_bytes))
		abort();
	memory->memory.cpu = map_pages(memory, NULL);
}

uint32_t escape_map_cpu(struct file *file, uint8_t *args)
{
	struct object *device = find_argument(file, args, NVOS33_DEVICE, 0);
	struct object *memory = find_argument(file, args, NVOS33_MEMORY, 0);
	struct file *carrier = find_file((int)get32(args, NVOS33_FD));
	bool in_host = memory && memory->class == CLASS_SYSTEM_MEMORY;

	if (!device || (device->class != CLASS_DEVICE && device->class != CLASS_SUBDEVICE))
		return reject("a CPU mapping needs a device or a subdevice");
	if (!memory || (!in_host && !memory->memory.is_contiguous))
		return reject("the CPU maps only host memory, the doorbell and contiguous VRAM");
	if (!carrier || carrier->has_mapping || carrier->card != (in_host ? NULL : memory->card))
		return reject("this CPU mapping needs a fresh file of the %s",
			      in_host ? "control device" : "card");
	if (get64(args, NVOS33_OFFSET) || get64(args, NVOS33_LENGTH) != memory->memory.size_bytes ||
	    get32(args, NVOS33_FLAGS) || memory->memory.cpu || memory->memory.va)
		return reject("only one whole CPU mapping, made before the GPU's, is faked");
	create_pages(memory);
	carrier->has_mapping = true;
	carrier->memory = memory;
	carrier->mapping_bytes = memory->memory.size_bytes;
	return STATUS_OK;
}

static int back_in_model(struct object *memory, struct model *model, uint64_t va)
{
	void *cpu = NULL;
	int ret;

	if (memory->class == CLASS_OS_DESCRIPTOR && va == memory->memory.pinned_address)
		return model_pin_host(model, (void *)(uintptr_t)va, memory->memory.size_bytes,
				      &memory->memory.backing);
	if (memory->class != CLASS_VIDEO_MEMORY)
		return -ENOTSUP;
	ret = model_alloc_vram(model, memory->memory.size_bytes, memory->memory.page_bytes,
			       memory->memory.cpu ? &cpu : NULL, &memory->memory.backing);
	/* The CPU has its pages already, so they replace the model's. */
	if (cpu)
		map_pages(memory, cpu);
	return ret;
}

static int map_in_model(struct object *memory, struct model *model, uint64_t va)
{
	int ret = memory->memory.backing ? 0 : back_in_model(memory, model, va);

	if (ret)
		return ret;
	memory->model = model;
	return model_map(model, memory->memory.backing, va);
}

uint32_t escape_map_gpu(struct file *file, uint8_t *args)
{
	struct object *range = find_argument(file, args, NVOS46_VIRTUAL, CLASS_VIRTUAL_MEMORY);
	struct object *memory = find_argument(file, args, NVOS46_MEMORY, 0);
	bool is_580 = module.branch == BRANCH_580;
	uint64_t va = get64(args, is_580 ? NVOS46_580_ADDRESS : NVOS46_570_ADDRESS);
	uint32_t flags = get32(args, NVOS46_FLAGS);
	int ret;

	if (!range || !memory || !find_argument(file, args, NVOS46_DEVICE, CLASS_DEVICE))
		return reject("a GPU mapping needs a device, virtual memory and memory");
	if (flags != (NVOS46_FIXED | (memory->class == CLASS_VIDEO_MEMORY ? 0 : NVOS46_SNOOP)) ||
	    (is_580 && (get32(args, NVOS46_580_FLAGS2) || get32(args, NVOS46_580_KIND))))
		return reject("flags %#x: a GPU mapping is fixed, and snoops host memory", flags);
	if (!va || get64(args, NVOS46_OFFSET) || memory->memory.va ||
	    get64(args, NVOS46_LENGTH) != memory->memory.size_bytes)
		return reject("only one whole GPU mapping, not at zero, is faked");
	/* The model refuses overlaps, misalignment and the module's own addresses. */
	ret = map_in_model(memory, range->model, va);
	if (ret)
		return reject("cannot map %#" PRIx64 ": %s", va, strerror(-ret));
	memory->memory.va = va;
	memory->needs[0] = range;
	return STATUS_OK;
}

uint32_t escape_unmap_gpu(struct file *file, uint8_t *args)
{
	struct object *range = find_argument(file, args, NVOS47_VIRTUAL, CLASS_VIRTUAL_MEMORY);
	struct object *memory = find_argument(file, args, NVOS47_MEMORY, 0);

	if (!range || !memory || !find_argument(file, args, NVOS47_DEVICE, CLASS_DEVICE))
		return reject("an unmap needs a device, virtual memory and memory");
	if (get32(args, NVOS47_FLAGS) || get64(args, NVOS47_LENGTH))
		return reject("only a whole unmap that invalidates the TLB at once is faked");
	if (!memory->memory.va || get64(args, NVOS47_ADDRESS) != memory->memory.va)
		return reject("the memory is not mapped at that address");
	model_unmap(memory->model, memory->memory.va, MODEL_TLB_INVALIDATE);
	memory->memory.va = 0;
	return STATUS_OK;
}

void release_memory(struct object *memory)
{
	forget_memory(memory);
	if (memory->memory.va)
		model_unmap(memory->model, memory->memory.va, MODEL_TLB_INVALIDATE);
	if (memory->memory.backing)
		model_free_memory(memory->model, memory->memory.backing);
	if (memory->memory.cpu) {
		munmap(memory->memory.cpu, memory->memory.size_bytes);
		close(memory->memory.fd);
	}
}

// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "backend/nvrm/nvrm.h"
#include "backend/nvrm/os.h"
#include "util/error.h"

/* The firmware's own range, and above it the place where the module puts context buffers. */
#define DRIVER_VA (4 * GIB)
#define DRIVER_VA_BYTES (4 * GIB)

static_assert(RM_MAX_CARDS <= BACKEND_MAX_CARDS, "every card fits");

static int nvrm_enumerate(struct backend_card cards[BACKEND_MAX_CARDS])
{
	struct rm_card_info infos[RM_MAX_CARDS];
	struct rm rm;
	int ret, count;

	ret = rm_open(&rm);
	if (ret)
		return ret;
	count = rm_list_cards(&rm, infos);
	rm_close(&rm);
	if (!count)
		return fail(-ENODEV, "no GPU found: NVIDIA's driver shows this process none");

	for (int i = 0; i < count; i++) {
		cards[i] = (struct backend_card){
			.pci_domain = infos[i].pci_domain,
			.pci_bus = infos[i].pci_bus,
			.pci_slot = infos[i].pci_slot,
			.pci_function = infos[i].pci_function,
			.pci_device_id = infos[i].pci_device_id,
			.cookie = { (uint64_t)infos[i].minor << 32 | infos[i].gpu_id,
				    infos[i].bar1_bytes },
		};
	}
	return count;
}

static int identify(struct nvrm_device *device)
{
	struct backend_caps *caps = &device->base.caps;
	struct rm_arch_info arch = { 0 };
	struct rm_gpu_name name = { 0 };
	struct rm_gpu_uuid uuid = { 0 };
	struct rm *rm = &device->rm;
	int ret;

	ret = rm_control(rm, rm->subdevice, RM_CONTROL_GPU_NAME, &name, rm->branch->name_bytes,
			 "name the card");
	if (ret)
		return ret;
	ret = rm_control(rm, rm->subdevice, RM_CONTROL_ARCH_INFO, &arch, sizeof(arch),
			 "name the chip");
	if (ret)
		return ret;
	ret = rm_control(rm, rm->subdevice, RM_CONTROL_GPU_UUID, &uuid, sizeof(uuid),
			 "give the card's UUID");
	if (ret)
		return ret;

	memcpy(caps->uuid, uuid.text, sizeof(caps->uuid) - 1);
	memcpy(caps->name, name.text, sizeof(caps->name) - 1);
	memcpy(caps->driver_version, rm->version, sizeof(caps->driver_version) - 1);
	caps->chip_id = arch.architecture | arch.implementation;
	return chip_find(caps->chip_id, caps->name, &device->chip);
}

static int query_memory(struct rm *rm, uint32_t item, uint64_t unit_bytes, uint64_t *bytes_out)
{
	struct rm_info_list list = { .count = 1, .items = { { item } } };
	int ret = rm_control(rm, rm->subdevice, RM_CONTROL_MEMORY_INFO, &list,
			     rm->branch->memory_info_bytes, "describe the card's memory");

	if (!ret)
		*bytes_out = list.items[0].value * unit_bytes;
	return ret;
}

static int measure(struct nvrm_device *device)
{
	struct rm_info_list graphics = {
		.count = 3,
		.items = { { RM_GRAPHICS_TPC_COUNT },
			   { RM_GRAPHICS_MAX_GPCS },
			   { RM_GRAPHICS_MAX_TPCS_PER_GPC } },
	};
	struct backend_caps *caps = &device->base.caps;
	struct rm *rm = &device->rm;
	int ret;

	ret = rm_control(rm, rm->subdevice, RM_CONTROL_GRAPHICS_INFO, &graphics,
			 rm->branch->graphics_info_bytes, "count the card's SMs");
	if (ret)
		return ret;
	ret = query_memory(rm, RM_MEMORY_HEAP_KIB, KIB, &caps->vram_bytes);
	if (ret)
		return ret;

	caps->sm_count = graphics.items[0].value * device->chip->sms_per_tpc;
	caps->tpc_slots = graphics.items[1].value * graphics.items[2].value;
	caps->reserved_va = DRIVER_VA;
	caps->reserved_bytes = DRIVER_VA_BYTES;
	caps->can_map_any_vram = true;
	caps->doorbell_needs_read_back = !device->chip->has_bar1_doorbell;
	return 0;
}

/*
 * Clusters run within virtual GPCs: the real ones, less some TPCs that each count as a GPC of their
 * own. The module answers from memory, in about 20 us.
 */
static int group_sms(struct nvrm_device *device)
{
	uint16_t order[RM_SM_ORDER_ENTRIES * RM_SM_ORDER_MAX_FIELDS + RM_SM_ORDER_TAIL_FIELDS] = {
		0
	};
	struct rm *rm = &device->rm;
	size_t fields = rm->branch->sm_order_fields, tail = RM_SM_ORDER_ENTRIES * fields;
	int ret = rm_control(rm, rm->subdevice, RM_CONTROL_SM_ORDER, order,
			     (tail + RM_SM_ORDER_TAIL_FIELDS) * sizeof(*order),
			     "list the card's SMs");

	for (size_t sm = 0; !ret && sm < min_u64(order[tail], RM_SM_ORDER_ENTRIES); sm++) {
		uint16_t gpc = order[sm * fields + RM_SM_ORDER_VIRTUAL_GPC];

		/* A disabled SM has a number beyond these. */
		if (gpc < BACKEND_MAX_GPCS)
			device->base.caps.gpc_sms[gpc]++;
	}
	return ret;
}

static int nvrm_free_vram(struct backend_device *base, uint64_t *bytes_out)
{
	return query_memory(&to_nvrm(base)->rm, RM_MEMORY_FREE_KIB, KIB, bytes_out);
}

static int nvrm_l2_size(struct backend_device *base, uint64_t *bytes_out)
{
	struct nvrm_device *device = to_nvrm(base);
	uint64_t bytes = __atomic_load_n(&device->l2_bytes, __ATOMIC_RELAXED);
	int ret = bytes ? 0 : query_memory(&device->rm, RM_MEMORY_L2_BYTES, 1, &bytes);

	__atomic_store_n(&device->l2_bytes, bytes, __ATOMIC_RELAXED);
	*bytes_out = bytes;
	return ret;
}

static int nvrm_count_units(struct backend_device *base, struct backend_units *units)
{
	struct rm_info_list graphics = { .count = 1, .items = { { RM_GRAPHICS_GPC_COUNT } } };
	struct rm *rm = &to_nvrm(base)->rm;
	int ret = rm_control(rm, rm->subdevice, RM_CONTROL_GRAPHICS_INFO, &graphics,
			     rm->branch->graphics_info_bytes, "count the card's GPCs");

	units->gpcs = graphics.items[0].value;
	return ret ? ret : nvrm_count_copy_engines(to_nvrm(base), &units->copy_engines);
}

static int create_address_space(struct nvrm_device *device)
{
	static const char what[] = "create an address space";
	struct rm_address_space_params defaults = { 0 };
	struct rm_virtual_memory_params whole = { 0 };
	struct rm *rm = &device->rm;
	int ret;

	ret = rm_alloc(rm, rm->device, RM_CLASS_ADDRESS_SPACE, &defaults,
		       rm->branch->address_space_bytes, &device->address_space, what);
	if (ret)
		return ret;
	whole.address_space = device->address_space;
	return rm_alloc(rm, rm->device, RM_CLASS_VIRTUAL_MEMORY, &whole, sizeof(whole),
			&device->virtual_memory, what);
}

static void nvrm_close(struct backend_device *base)
{
	struct nvrm_device *device = to_nvrm(base);

	nvrm_context_destroy(device);
	if (device->standing_export >= 0)
		nvrm_os_close(device->standing_export);
	rm_close(&device->rm);
	pthread_mutex_destroy(&device->fault_lock);
	free(device);
}

static int nvrm_open(const struct backend_card *card, struct backend_device **device_out)
{
	struct nvrm_device *device = calloc(1, sizeof(*device));
	int ret;

	if (!device)
		return fail_no_memory();
	ret = rm_open(&device->rm);
	if (ret) {
		free(device);
		return ret;
	}
	pthread_mutex_init(&device->fault_lock, NULL);
	device->standing_export = -1;
	device->base.caps.bar1_bytes = card->cookie[1];

	ret = rm_attach(&device->rm, lower_32_bits(card->cookie[0]),
			upper_32_bits(card->cookie[0]));
	if (!ret)
		ret = identify(device);
	if (!ret)
		ret = measure(device);
	if (!ret)
		ret = group_sms(device);
	if (!ret)
		ret = create_address_space(device);
	if (ret) {
		nvrm_close(&device->base);
		return ret;
	}
	*device_out = &device->base;
	return 0;
}

const struct backend_ops nvrm_backend = {
	.name = "nvrm",
	.enumerate = nvrm_enumerate,
	.open = nvrm_open,
	.close = nvrm_close,
	.free_vram = nvrm_free_vram,
	.l2_size = nvrm_l2_size,
	.count_units = nvrm_count_units,
	.memory_alloc = nvrm_memory_alloc,
	.memory_map = nvrm_memory_map,
	.memory_unmap = nvrm_memory_unmap,
	.memory_free = nvrm_memory_free,
	.memory_map_cpu = nvrm_memory_map_cpu,
	.memory_export = nvrm_memory_export,
	.memory_import = nvrm_memory_import,
	.range_create = nvrm_range_create,
	.range_destroy = nvrm_range_destroy,
	.queue_create = nvrm_queue_create,
	.queue_destroy = nvrm_queue_destroy,
	.status = nvrm_status,
	.sleep = nvrm_sleep,
};

// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Address spaces, as the firmware knows them. Each has a client of its own, with the device and
 * subdevice objects that are the parents of all others.
 */

#include "device.h"
#include "gsp/abi_rm.h"
#include "gsp/private.h"
#include "gsp/rpc.h"

#define MAX_CLIENT_NUMBER (SZ_1M - 1)

static const struct skua_level_format *root_format(struct skua_device *sdev)
{
	return &sdev->chip->mmu->levels[sdev->chip->mmu->root];
}

int skua_rm_set_bar2_pde(struct skua_device *sdev, u64 pde)
{
	const struct gsp_update_bar_pde params = {
		.bar_type = GSP_BAR_TYPE_BAR2,
		.entry = pde,
		.level_shift = root_format(sdev)->shift,
	};

	guard(mutex)(&sdev->gsp->lock);

	return skua_rpc_call(sdev->gsp, GSP_CALL_UPDATE_BAR_PDE, &params, sizeof(params));
}

static int client_destroy(struct skua_gsp *gsp, u32 client)
{
	int ret = skua_rpc_free(gsp, client, client);

	ida_free(&gsp->clients, client - SKUA_HANDLE_CLIENT(0));
	return ret;
}

static int client_populate(struct skua_gsp *gsp, struct skua_rm_vm *vm)
{
	const struct rm_device_params device = { .share_client = vm->client };
	const struct rm_subdevice_params subdevice = {};
	const struct rm_address_space_params space = {
		.flags = vm->host_owned ? RM_ADDRESS_SPACE_HOST_OWNED : 0,
	};
	int ret;

	ret = skua_rpc_alloc(gsp, vm->client, vm->client, SKUA_HANDLE_DEVICE, RM_CLASS_DEVICE,
			     &device, sizeof(device));
	if (!ret)
		ret = skua_rpc_alloc(gsp, vm->client, SKUA_HANDLE_DEVICE, SKUA_HANDLE_SUBDEVICE,
				     RM_CLASS_SUBDEVICE, &subdevice, sizeof(subdevice));
	if (!ret)
		ret = skua_rpc_alloc(gsp, vm->client, SKUA_HANDLE_DEVICE, SKUA_HANDLE_ADDRESS_SPACE,
				     RM_CLASS_ADDRESS_SPACE, &space, sizeof(space));
	return ret;
}

/* Makes the objects, and then gives the firmware the page directories by @command on @handle. */
static int vm_create(struct skua_gsp *gsp, struct skua_rm_vm *vm, u32 handle, u32 command,
		     const void *params, size_t size)
{
	struct rm_client_params client = { .process_id = RM_PROCESS_KERNEL };
	int number, ret;

	guard(mutex)(&gsp->lock);

	ret = skua_device_error(gsp->sdev);
	if (ret)
		return ret;

	number = ida_alloc_max(&gsp->clients, MAX_CLIENT_NUMBER, GFP_KERNEL);
	if (number < 0)
		return -ENOMEM;

	vm->client = SKUA_HANDLE_CLIENT(number);
	client.client = vm->client;
	/* A client has no parent, and its handle goes in the parameters. */
	ret = skua_rpc_alloc(gsp, vm->client, 0, 0, RM_CLASS_CLIENT, &client, sizeof(client));
	if (ret) {
		ida_free(&gsp->clients, number);
		return ret;
	}

	ret = client_populate(gsp, vm);
	if (!ret)
		ret = skua_rpc_control(gsp, vm->client, handle, command, params, size);
	if (ret)
		client_destroy(gsp, vm->client);
	return ret;
}

int skua_rm_vm_create(struct skua_device *sdev, struct skua_rm_vm *vm, u64 root_vram_addr,
		      bool user)
{
	const struct rm_set_page_directory params = {
		.vram_addr = root_vram_addr,
		.entry_count = BIT(root_format(sdev)->bits),
		.address_space = SKUA_HANDLE_ADDRESS_SPACE,
	};

	*vm = (struct skua_rm_vm){ .host_owned = true, .user = user };
	return vm_create(sdev->gsp, vm, SKUA_HANDLE_DEVICE, RM_SET_PAGE_DIRECTORY, &params,
			 sizeof(params));
}

int skua_rm_vm_create_golden(struct skua_device *sdev, struct skua_rm_vm *vm, const u64 *tables)
{
	const struct skua_mmu_ops *mmu = sdev->chip->mmu;
	struct rm_reserved_pdes params = {
		.page_size = SKUA_RM_RESERVED_VA_SIZE,
		.first_va = SKUA_RM_RESERVED_VA,
		.last_va = SKUA_RM_RESERVED_VA + SKUA_RM_RESERVED_VA_SIZE - 1,
		.level_count = skua_mmu_upper_levels(mmu),
	};

	for (u32 i = 0; i < params.level_count; i++)
		params.levels[i] = (struct rm_reserved_level){
			.vram_addr = tables[i],
			.size = skua_level_words(mmu, mmu->root + i) * sizeof(u64),
			.aperture = RM_DIRECTORY_IN_VRAM,
			.shift = mmu->levels[mmu->root + i].shift,
		};

	*vm = (struct skua_rm_vm){};
	return vm_create(sdev->gsp, vm, SKUA_HANDLE_ADDRESS_SPACE, RM_COPY_RESERVED_PDES, &params,
			 sizeof(params));
}

int skua_rm_vm_destroy(struct skua_device *sdev, struct skua_rm_vm *vm)
{
	const struct rm_unset_page_directory params = {
		.address_space = SKUA_HANDLE_ADDRESS_SPACE,
	};
	struct skua_gsp *gsp = sdev->gsp;

	guard(mutex)(&gsp->lock);

	/* If this fails, what counts is whether the client can still be freed. */
	if (vm->host_owned)
		skua_rpc_control(gsp, vm->client, SKUA_HANDLE_DEVICE, RM_UNSET_PAGE_DIRECTORY,
				 &params, sizeof(params));
	return client_destroy(gsp, vm->client);
}

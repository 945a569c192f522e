// SPDX-License-Identifier: MIT
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include "backend/drm/skua.h"
#include "util/error.h"

#define DRIVER_DIRECTORY "/sys/bus/pci/drivers/skua"
#define RENDER_NODE_FORMAT DRM_DIR_NAME "/" DRM_RENDER_MINOR_NAME "%u"
#define MAX_DRM_DEVICES 256
#define PATH_BYTES 64

static_assert(sizeof(((struct drm_skua_device_info *)0)->virtual_gpc_sms) == BACKEND_MAX_GPCS,
	      "each of the module's GPCs has a place");

int drm_fail(int error, const char *what)
{
	switch (error) {
	case ENOMEM:
	case ENOSPC:
		return fail(-ENOMEM, "skua has no memory or channel left to %s", what);
	case EDQUOT:
		return fail(
			-ENOMEM,
			"pinning this memory would pass the limit of \"ulimit -l\": raise that, or use gpu_host_alloc()");
	case EMFILE:
	case ENFILE:
		return fail(-ENOMEM, "no file descriptor is left to %s", what);
	case EFAULT:
		return fail(-EFAULT, "skua cannot pin memory that is not mapped and writable");
	case ENODEV:
		return fail(-EIO, "cannot %s: the card was removed", what);
	default:
		return fail(-EIO, "skua could not %s: %s; see the kernel log", what,
			    strerror(error));
	}
}

int drm_call(const struct drm_device *device, unsigned long request, void *argument,
	     const char *what)
{
	return drmIoctl(device->fd, request, argument) ? drm_fail(errno, what) : 0;
}

int drm_map(const struct drm_device *device, uint64_t offset, uint64_t size_bytes, void **cpu)
{
	void *mapped = mmap(*cpu, size_bytes, PROT_READ | PROT_WRITE,
			    MAP_SHARED | (*cpu ? MAP_FIXED : 0), device->fd, (off_t)offset);

	if (mapped == MAP_FAILED)
		return drm_fail(errno, "map memory for the CPU");
	/* A child must not reach the doorbell, or keep the memory alive. */
	madvise(mapped, size_bytes, MADV_DONTFORK);
	*cpu = mapped;
	return 0;
}

/* Asks sysfs, because opening another driver's node could wake its card. */
static bool describe_card(const drmDevice *found, struct backend_card *card)
{
	const drmPciBusInfo *address = found->businfo.pci;
	char path[PATH_BYTES];
	const char *node;

	if (found->bustype != DRM_BUS_PCI || !(found->available_nodes & 1 << DRM_NODE_RENDER))
		return false;
	snprintf(path, sizeof(path), DRIVER_DIRECTORY "/%04x:%02x:%02x.%u", address->domain,
		 address->bus, address->dev, address->func);
	if (access(path, F_OK))
		return false;

	node = found->nodes[DRM_NODE_RENDER];
	*card = (struct backend_card){
		.pci_domain = address->domain,
		.pci_bus = address->bus,
		.pci_slot = address->dev,
		.pci_function = address->func,
		.pci_device_id = found->deviceinfo.pci->device_id,
		.cookie = { strtoul(node + strcspn(node, "0123456789"), NULL, 10) },
	};
	return true;
}

static uint64_t pci_order(const struct backend_card *card)
{
	return (uint64_t)card->pci_domain << 24 | card->pci_bus << 16 | card->pci_slot << 8 |
	       card->pci_function;
}

static int compare_cards(const void *a, const void *b)
{
	return (pci_order(a) > pci_order(b)) - (pci_order(a) < pci_order(b));
}

static int drm_enumerate(struct backend_card cards[BACKEND_MAX_CARDS])
{
	drmDevicePtr found[MAX_DRM_DEVICES];
	int found_count, count = 0;

	/* libdrm's search takes milliseconds, which a machine without the module is spared. */
	if (access(DRIVER_DIRECTORY, F_OK))
		return fail(-ENODEV, "no GPU found: the skua module is not loaded");
	found_count = drmGetDevices2(0, found, MAX_DRM_DEVICES);
	for (int i = 0; i < found_count && count < BACKEND_MAX_CARDS; i++)
		count += describe_card(found[i], &cards[count]);
	if (found_count > 0)
		drmFreeDevices(found, found_count);
	if (!count)
		return fail(-ENODEV, "no GPU found: no card is bound to skua; see the kernel log");
	qsort(cards, count, sizeof(*cards), compare_cards);
	return count;
}

static int query(const struct drm_device *device, uint32_t type, void *answer, uint32_t size_bytes)
{
	struct drm_skua_query request = { type, size_bytes, (uintptr_t)answer };

	memset(answer, 0, size_bytes);
	return drm_call(device, DRM_IOCTL_SKUA_QUERY, &request, "describe the card");
}

static int drm_free_vram(struct backend_device *base, uint64_t *bytes_out)
{
	struct drm_skua_memory_info memory;
	int ret = query(to_drm(base), DRM_SKUA_QUERY_MEMORY, &memory, sizeof(memory));

	if (!ret)
		*bytes_out = memory.vram_free;
	return ret;
}

static int read_version(struct drm_device *device)
{
	struct backend_caps *caps = &device->base.caps;
	drmVersionPtr version = drmGetVersion(device->fd);

	if (!version)
		return drm_fail(errno, "tell its version");
	snprintf(caps->driver_version, sizeof(caps->driver_version), "%d.%d.%d",
		 version->version_major, version->version_minor, version->version_patchlevel);
	drmFreeVersion(version);
	return 0;
}

static int read_caps(struct drm_device *device)
{
	struct drm_skua_device_info *info = &device->info;
	struct backend_caps *caps = &device->base.caps;
	struct drm_skua_memory_info memory;
	int ret = query(device, DRM_SKUA_QUERY_DEVICE, info, sizeof(*info));

	if (!ret)
		ret = query(device, DRM_SKUA_QUERY_MEMORY, &memory, sizeof(memory));
	if (ret)
		return ret;
	*caps = (struct backend_caps){
		.chip_id = info->chip_id,
		.sm_count = info->sm_count,
		.tpc_slots = info->tpc_slots,
		.vram_bytes = memory.vram_size,
		.bar1_bytes = memory.cpu_visible_size,
		.reserved_va = info->kernel_va,
		.reserved_bytes = info->kernel_va_size,
		.sleep_needs_interrupt = true,
		.doorbell_needs_read_back = true,
	};
	memcpy(caps->name, info->name, sizeof(caps->name) - 1);
	memcpy(caps->gpc_sms, info->virtual_gpc_sms, sizeof(caps->gpc_sms));
	return read_version(device);
}

static int drm_l2_size(struct backend_device *base, uint64_t *bytes_out)
{
	*bytes_out = to_drm(base)->info.l2_size;
	return 0;
}

static int drm_count_units(struct backend_device *base, struct backend_units *units)
{
	const struct drm_skua_device_info *info = &to_drm(base)->info;

	*units = (struct backend_units){ info->gpc_count, info->copy_engine_count };
	return 0;
}

static void drm_close(struct backend_device *base)
{
	struct drm_device *device = to_drm(base);

	if (device->doorbell_window)
		munmap(device->doorbell_window, DRM_SKUA_DOORBELL_MAP_SIZE);
	close(device->fd);
	pthread_mutex_destroy(&device->shared.lock);
	free(device->shared.users);
	free(device);
}

static int drm_open(const struct backend_card *card, struct backend_device **device_out)
{
	struct drm_device *device;
	char path[PATH_BYTES];
	int fd, ret;

	snprintf(path, sizeof(path), RENDER_NODE_FORMAT, (unsigned int)card->cookie[0]);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0 && (errno == EACCES || errno == EPERM))
		return fail(-EACCES, "no permission to open %s: join the group that owns it", path);
	if (fd < 0)
		return drm_fail(errno, "open the card");

	device = calloc(1, sizeof(*device));
	if (!device) {
		close(fd);
		return fail_no_memory();
	}
	device->fd = fd;
	pthread_mutex_init(&device->shared.lock, NULL);
	ret = read_caps(device);
	if (ret)
		drm_close(&device->base);
	else
		*device_out = &device->base;
	return ret;
}

const struct backend_ops drm_backend = {
	.name = "drm",
	.enumerate = drm_enumerate,
	.open = drm_open,
	.close = drm_close,
	.free_vram = drm_free_vram,
	.l2_size = drm_l2_size,
	.count_units = drm_count_units,
	.memory_alloc = drm_memory_alloc,
	.memory_map = drm_memory_map,
	.memory_unmap = drm_memory_unmap,
	.memory_free = drm_memory_free,
	.memory_map_cpu = drm_memory_map_cpu,
	.memory_export = drm_memory_export,
	.memory_import = drm_memory_import,
	.queue_create = drm_queue_create,
	.queue_destroy = drm_queue_destroy,
	.status = drm_status,
	.sleep = drm_sleep,
	.kick = drm_kick,
};

// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/rwsem.h>
#include <linux/slab.h>

#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <drm/drm_managed.h>
#include <drm/drm_print.h>

#include "device.h"
#include "fifo/context.h"
#include "fifo/queue.h"
#include "file.h"

/** struct skua_files - The open files, which removal must stop. */
struct skua_files {
	/** @stop_lock: held for reading to stop one file, and for writing to stop all */
	struct rw_semaphore stop_lock;
	/** @lock: protects @open */
	struct mutex lock;
	/** @open: of &struct skua_file */
	struct list_head open;
};

int skua_files_init(struct skua_device *sdev)
{
	sdev->files = drmm_kzalloc(&sdev->drm, sizeof(*sdev->files), GFP_KERNEL);
	if (!sdev->files)
		return -ENOMEM;
	init_rwsem(&sdev->files->stop_lock);
	INIT_LIST_HEAD(&sdev->files->open);
	return drmm_mutex_init(&sdev->drm, &sdev->files->lock);
}

/* No ioctl of the file may be running or follow. A second call does nothing. */
static void skua_file_stop(struct skua_file *file)
{
	lockdep_assert_held(&file->sdev->files->stop_lock);

	skua_queue_destroy_all(file);
	skua_vm_fini(&file->vm);
}

/* After drm_dev_unplug(). The files keep only their buffers, which need no hardware. */
void skua_files_stop(struct skua_device *sdev)
{
	struct skua_file *file;

	guard(rwsem_write)(&sdev->files->stop_lock);
	guard(mutex)(&sdev->files->lock);

	list_for_each_entry(file, &sdev->files->open, link)
		skua_file_stop(file);
}

static void skua_file_print(struct skua_file *file, struct drm_printer *p)
{
	const struct skua_group *compute = &file->groups[DRM_SKUA_ENGINE_COMPUTE];

	guard(mutex)(&file->queue_lock);

	drm_printf(p, "client %llu vram_bytes %lld system_bytes %lld\n", file->id,
		   atomic64_read(&file->vram_bytes), atomic64_read(&file->system_bytes));
	skua_vm_print(&file->vm, p);
	if (compute->context)
		skua_context_print(compute->context, p);
}

void skua_files_print(struct skua_device *sdev, struct drm_printer *p)
{
	struct skua_file *file;

	guard(mutex)(&sdev->files->lock);

	list_for_each_entry(file, &sdev->files->open, link)
		skua_file_print(file, p);
}

int skua_file_open(struct drm_device *drm, struct drm_file *drm_file)
{
	struct skua_file *file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	struct skua_device *sdev = to_skua_device(drm);

	if (!file)
		return -ENOMEM;
	kref_init(&file->ref);
	file->sdev = sdev;
	file->drm_file = drm_file;
	file->id = drm_file->client_id;
	skua_vm_init(&file->vm, sdev, SKUA_VM_USER);
	mutex_init(&file->queue_lock);
	mutex_init(&file->submit_lock);
	xa_init_flags(&file->queues, XA_FLAGS_ALLOC1);

	for (int engine = 0; engine < SKUA_ENGINE_COUNT; engine++) {
		file->groups[engine].vm = &file->vm;
		file->groups[engine].client_id = file->id;
	}
	file->groups[DRM_SKUA_ENGINE_COMPUTE].engine = &sdev->info.graphics;
	/* Measured under NVIDIA's driver: the first two are the fastest pair across PCIe. */
	file->groups[DRM_SKUA_ENGINE_UPLOAD].engine = &sdev->info.copy_engines[0];
	file->groups[DRM_SKUA_ENGINE_COPY].engine =
		&sdev->info.copy_engines[min(1U, sdev->info.copy_engine_count - 1)];

	mutex_lock(&sdev->files->lock);
	list_add_tail(&file->link, &sdev->files->open);
	mutex_unlock(&sdev->files->lock);

	drm_file->driver_priv = file;
	return 0;
}

void skua_file_close(struct drm_device *drm, struct drm_file *drm_file)
{
	struct skua_files *files = to_skua_device(drm)->files;
	struct skua_file *file = drm_file->driver_priv;

	down_read(&files->stop_lock);
	mutex_lock(&files->lock);
	list_del(&file->link);
	mutex_unlock(&files->lock);
	skua_file_stop(file);
	up_read(&files->stop_lock);

	skua_file_put(file);
}

static void skua_file_free(struct kref *ref)
{
	struct skua_file *file = container_of(ref, struct skua_file, ref);

	if (file->dummy_page)
		__free_page(file->dummy_page);
	xa_destroy(&file->queues);
	mutex_destroy(&file->submit_lock);
	mutex_destroy(&file->queue_lock);
	kfree(file);
}

struct skua_file *skua_file_get(struct skua_file *file)
{
	kref_get(&file->ref);
	return file;
}

void skua_file_put(struct skua_file *file)
{
	kref_put(&file->ref, skua_file_free);
}

/* Whether one of its existing queues was killed. Any context. */
bool skua_file_faulted(const struct skua_file *file)
{
	for (int engine = 0; engine < SKUA_ENGINE_COUNT; engine++) {
		if (skua_group_faulted(&file->groups[engine]))
			return true;
	}
	return false;
}

static void skua_file_show_region(struct drm_printer *p, const char *region, u64 bytes)
{
	const struct drm_memory_stats stats = { .private = bytes, .resident = bytes };

	drm_print_memory_stats(p, &stats, DRM_GEM_OBJECT_RESIDENT, region);
}

void skua_file_show_fdinfo(struct drm_printer *p, struct drm_file *drm_file)
{
	struct skua_file *file = drm_file->driver_priv;

	skua_file_show_region(p, "vram", atomic64_read(&file->vram_bytes));
	skua_file_show_region(p, "system", atomic64_read(&file->system_bytes));
}

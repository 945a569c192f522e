// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/seq_file.h>

#include <drm/drm_debugfs.h>
#include <drm/drm_file.h>
#include <drm/drm_print.h>

#include "debugfs.h"
#include "device.h"
#include "fifo/channel.h"
#include "file.h"
#include "mm/vram.h"

static void skua_counters_print(struct skua_device *sdev, struct drm_printer *p)
{
	const struct skua_counters *counters = &sdev->counters;
	const struct {
		const char *name;
		const atomic64_t *value;
	} lines[] = {
		{ "interrupts", &counters->interrupts },
		{ "waits_slept", &counters->waits_slept },
		{ "waits_woken_by_interrupt", &counters->waits_woken_by_interrupt },
		{ "waits_ended_by_polling", &counters->waits_ended_by_polling },
		{ "submits", &counters->submits },
		{ "tlb_invalidations", &counters->tlb_invalidations },
		{ "bar_tlb_invalidations", &counters->bar_tlb_invalidations },
		{ "pages_4k", &counters->pages_4k },
		{ "pages_64k", &counters->pages_64k },
		{ "pages_2m", &counters->pages_2m },
		{ "vram_scrubbed_bytes", &counters->vram_scrubbed_bytes },
		{ "live_buffers", &counters->live_buffers },
		{ "live_address_spaces", &counters->live_address_spaces },
		{ "live_queues", &counters->live_queues },
		{ "live_page_tables", &counters->live_page_tables },
		{ "pinned_pages", &counters->pinned_pages },
		{ "map_work", &counters->map_work },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		drm_printf(p, "%s %lld\n", lines[i].name, atomic64_read(lines[i].value));
	drm_printf(p, "vram_free_bytes %llu\n", skua_vram_available(sdev));
}

static int skua_debugfs_show(struct seq_file *seq, void *unused)
{
	struct drm_debugfs_entry *entry = seq->private;
	void (*print)(struct skua_device *sdev, struct drm_printer *p) = entry->file.data;
	struct drm_printer p = drm_seq_file_printer(seq);

	print(to_skua_device(entry->dev), &p);
	return 0;
}

static const struct drm_debugfs_info skua_debugfs_files[] = {
	{ .name = "vram", .show = skua_debugfs_show, .data = skua_vram_print },
	{ .name = "address_spaces", .show = skua_debugfs_show, .data = skua_files_print },
	{ .name = "channels", .show = skua_debugfs_show, .data = skua_channels_print },
	{ .name = "counters", .show = skua_debugfs_show, .data = skua_counters_print },
};

void skua_debugfs_init(struct drm_minor *minor)
{
	drm_debugfs_add_files(minor->dev, skua_debugfs_files, ARRAY_SIZE(skua_debugfs_files));
}

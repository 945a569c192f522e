// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the module. */
#include <fcntl.h>

#include "lib/fixture.h"
#include "lib/pci.h"
#include "lib/runner.h"

#define CYCLES 20
#define CYCLES_UNDER_KMEMLEAK 2
#define PAGE_KIB 4
#define SAMPLES 5
#define KMEMLEAK "/sys/kernel/debug/kmemleak"
#define STACK_DEPOT "/sys/kernel/debug/stackdepot/stats"
#define STACK_DEPOT_POOL_KIB 16

/*
 * How much each kind of the kernel's memory may grow in the quieter half of the cycles. The
 * smallest buffer of a boot is one page, and a leak of it would be twice this in both halves.
 */
#define HALF_TOLERANCE_KIB (CYCLES / 2 * PAGE_KIB / 2)
/* And over all of them, with room for what happens once, such as new page tables for vmalloc. */
#define TOLERANCE_KIB 256

static bool mentions(const char *line, const char *const *words)
{
	while (*words && !strstr(line, *words))
		words++;
	return *words;
}

/* The sum of the numbers that follow each @label. */
static int64_t sum_after(const char *path, const char *label)
{
	char *contents = file_read(path);
	int64_t sum = 0;

	for (const char *at = contents; (at = strstr(at, label)); at++)
		sum += strtoll(at + strlen(label), NULL, 10);
	free(contents);
	return sum;
}

/* In live objects, since the number of slabs that hold them wanders. */
static int64_t slab_kib(void)
{
	/* The IOMMU caches freed addresses, and the kernel's worker threads come and go. */
	static const char *const wandering[] = { "iommu_iova", "task_struct", "sighand_cache",
						 "signal_cache", NULL };
	char *contents = file_read("/proc/slabinfo"), *rest = contents, *line;
	int64_t bytes = 0;

	while ((line = strsep(&rest, "\n"))) {
		char *field = line + strcspn(line, " ");
		int64_t live = strtoll(field, &field, 10);

		if (mentions(line, wandering))
			continue;
		strtoll(field, &field, 10);
		bytes += live * strtoll(field, NULL, 10);
	}
	free(contents);
	return bytes / (int64_t)KIB;
}

/*
 * Loading any module costs pages that never come back: a page table for each huge page of the
 * direct map that its code splits, and room for the new stack traces that slub_debug records.
 */
static int64_t kept_by_the_kernel_kib(void)
{
	int64_t kib = file_number("/proc/meminfo", "DirectMap4k") / (HUGE_PAGE / SMALL_PAGE);

	if (file_exists(STACK_DEPOT))
		kib += file_number(STACK_DEPOT, "pools") * STACK_DEPOT_POOL_KIB;
	return kib;
}

/* Pages that are neither free nor in any of the kernel's accounts, as a driver's own are. */
static int64_t unaccounted_kib(void)
{
	static const char *const accounts[] = {
		"MemFree",    "AnonPages",     "Cached",      "Slab",
		"PageTables", "SecPageTables", "VmallocUsed",
	};
	int64_t kib;
	char *contents;

	must(file_write("/proc/sys/vm/stat_refresh", "1"));
	/* MemFree leaves out the free pages that each CPU keeps. */
	kib = -sum_after("/proc/zoneinfo", " count:") * PAGE_KIB;
	contents = file_read("/proc/meminfo");
	for (size_t i = 0; i < ARRAY_SIZE(accounts); i++)
		kib -= strtoll(find_key(contents, accounts[i]) ?: "0", NULL, 10);
	free(contents);
	return kib - kept_by_the_kernel_kib();
}

/* In addresses, so that mappings of registers and of other pages count too. */
static int64_t vmalloc_kib(void)
{
	/* Freed areas, and the stacks of threads. */
	static const char *const wandering[] = { "unpurged", "dup_task_struct", "copy_process",
						 "kernel_clone", NULL };
	char *contents = file_read("/proc/vmallocinfo"), *rest = contents, *line;
	int64_t bytes = 0;

	while ((line = strsep(&rest, "\n")))
		if (!mentions(line, wandering))
			bytes += strtoll(line + strcspn(line, " "), NULL, 10);
	free(contents);
	return bytes / (int64_t)KIB;
}

/* The kernel frees some things late, whereas a leak is in every sample. */
static int64_t least(int64_t (*measure)(void))
{
	int64_t kib = INT64_MAX;

	for (int i = 0; i < SAMPLES; i++) {
		int64_t sample;

		sleep_ns(QUIET_NS);
		sample = measure();
		kib = sample < kib ? sample : kib;
	}
	return kib;
}

static const struct {
	const char *name;
	int64_t (*measure)(void);
} kinds[] = {
	{ "slab", slab_kib },
	{ "vmalloc", vmalloc_kib },
	{ "pages", unaccounted_kib },
};

struct footprint {
	int64_t kib[ARRAY_SIZE(kinds)];
};

static struct footprint footprint_now(void)
{
	struct footprint footprint;

	must(file_write("/proc/sys/vm/drop_caches", "3"));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		footprint.kib[i] = least(kinds[i].measure);
	return footprint;
}

/* Takes the footprints before, between and after the two halves. */
static bool leaked(const struct footprint footprints[3])
{
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		int64_t first = footprints[1].kib[i] - footprints[0].kib[i];
		int64_t second = footprints[2].kib[i] - footprints[1].kib[i];

		note("%s grew by %ld KiB, then by %ld", kinds[i].name, first, second);
		found |= first > HALF_TOLERANCE_KIB && second > HALF_TOLERANCE_KIB;
		found |= first + second > TOLERANCE_KIB;
	}
	return found;
}

/* As a leak would: a pipe's pages are in none of the accounts. */
static void hold_kernel_pages(size_t count)
{
	size_t size = count * SMALL_PAGE;
	int ends[2];

	must(pipe2(ends, O_NONBLOCK | O_CLOEXEC));
	must(fcntl(ends[1], F_SETPIPE_SZ, size));
	require(write(ends[1], anonymous_pages(size), size) == (ssize_t)size);
}

static void run_a_kernel(void)
{
	struct runner runner;
	struct peer user;

	if (peer_fork(&user)) {
		runner_open(&runner);
		_exit(!runner_computes(&runner));
	}
	require(!peer_join(&user));
}

/* Returns the VRAM that was free before. */
static uint64_t run_and_unload(void)
{
	struct counters loaded = counters_read();

	run_a_kernel();
	require(counters_return_to(&loaded));
	card_unload();
	return loaded.vram_free_bytes;
}

CLIENT_FIXTURE(reload, NEEDS_RELOAD | NEEDS_COUNTERS);

TEST_F_TIMEOUT(reload, cycles_leak_nothing, 240 * timeout_factor())
{
	bool on_model = !card_refusal(NEEDS_MODEL);
	/*
	 * Only the guest is quiet enough to measure, and ours to drop the caches of. Its debug
	 * kernel holds on to freed memory, and looks for leaks itself.
	 */
	bool measure = on_model && !file_exists(KMEMLEAK);
	int cycles = on_model && !measure ? CYCLES_UNDER_KMEMLEAK : CYCLES;
	struct footprint footprints[3] = {};
	uint64_t free_bytes;

	client_close(&self->client);
	free_bytes = run_and_unload();
	for (int i = 0; i < cycles; i++) {
		if (measure && i % (CYCLES / 2) == 0)
			footprints[i / (CYCLES / 2)] = footprint_now();
		card_load(true);
		ASSERT_TRUE(!on_model || model_read(MODEL_DMA_PAGES));
		ASSERT_EQ(free_bytes, run_and_unload());
		ASSERT_EQ(0, on_model ? model_read(MODEL_DMA_PAGES) : 0);
	}
	if (!measure) {
		note("the kernel's own memory is measured only in a guest without kmemleak");
		return;
	}
	footprints[2] = footprint_now();
	EXPECT_FALSE(leaked(footprints));

	note("with one page held for each cycle, which must be noticed:");
	/* Pages that the kernel happens to free meanwhile can hide it in one half. */
	for (int half = 1; half <= 2 || (half <= 5 && !leaked(footprints)); half++) {
		hold_kernel_pages(CYCLES / 2);
		footprints[0] = footprints[1];
		footprints[1] = footprints[2];
		footprints[2] = footprint_now();
	}
	EXPECT_TRUE(leaked(footprints));
}

TEST_F(reload, not_while_a_file_is_open)
{
	EXPECT_EQ(-EWOULDBLOCK, card_try_unload());
	EXPECT_TRUE(card_works());
}

SELFTEST_MAIN

// SPDX-License-Identifier: MIT
/* Launching takes no memory that stays, on the host or on the device. */
#include <glob.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "conformance.h"

#define STREAMS 4
#define PERIODS 10
#define BURST 250
/* Less than the smallest malloc() for one launch in a thousand, on a card. */
#define RESIDENT_SLACK_BYTES (256 * KIB)

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

struct launcher {
	struct gpu_stream *stream;
	uint64_t state;
	uint32_t expected;
};

static uint64_t resident_bytes(void)
{
	FILE *file = fopen("/proc/self/statm", "re");
	char line[256];
	bool has_line;

	if (!file)
		fail_because("cannot open /proc/self/statm: %s", strerror(errno));
	has_line = fgets(line, sizeof(line), file);
	fclose(file);
	assert_true(has_line);
	return strtoull(line + strcspn(line, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* Nothing waits until the end, so queues fill, and the library has to reuse their room. */
static void launch_many(struct launcher *launchers, uint32_t streams, uint32_t count)
{
	struct gpu_kernel *kernel = find_kernel("basic", "mix_value");

	for (uint32_t i = 0; i < count; i++) {
		struct launcher *launcher = &launchers[i / BURST % streams];

		launch(launcher->stream, kernel, 1, 1, GPU_ARG(launcher->state), GPU_ARG(i));
		launcher->expected = mix(launcher->expected, i);
	}
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	watchdog_start();
}

static void footprint_stays_flat_over_many_launches(void)
{
	uint32_t launches = sized(10000000, 50000, 2000);
	uint32_t streams = fx.on_model ? 1 : STREAMS, periods_with_less = 0;
	uint64_t resident, resident_at_end, free_bytes;
	struct launcher launchers[STREAMS];

	if (IS_SANITIZED)
		skip_because("a sanitizer keeps freed memory resident");
	for (uint32_t i = 0; i < streams; i++)
		launchers[i] = (struct launcher){ new_stream(), device_poisoned(sizeof(uint32_t)),
						  POISON_WORD };
	/* khugepaged may fill up a huge page of the heap at any time. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	/* The first lap of a queue touches its pages. */
	launch_many(launchers, streams, streams * (fx.in_guest ? 4200 : 10000));
	free_bytes = device_attribute(GPU_DEVICE_FREE_MEMORY_BYTES);
	resident = resident_bytes();

	for (int period = 0; period < PERIODS; period++) {
		uint64_t before = free_bytes;

		launch_many(launchers, streams, launches / PERIODS);
		free_bytes = device_attribute(GPU_DEVICE_FREE_MEMORY_BYTES);
		periods_with_less += free_bytes < before;
	}
	resident_at_end = resident_bytes();
	prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
	printf("# %u launches: resident %" PRIu64 " to %" PRIu64
	       " KiB; free device memory fell in %u of %d periods\n",
	       launches, resident / 1024, resident_at_end / 1024, periods_with_less, PERIODS);

	assert_true(resident_at_end <= resident + RESIDENT_SLACK_BYTES);
	/* Other users of a card allocate now and then, but a leak takes some in every period. */
	assert_in_range(periods_with_less, 0, fx.on_model ? 0 : PERIODS / 3);
	for (uint32_t i = 0; i < streams; i++)
		assert_device_equal(launchers[i].state, &launchers[i].expected, sizeof(uint32_t));
}

static void cycle_managed(uint32_t count)
{
	uint32_t *kept = NULL;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t *words = managed(i % 500 ? 4 + i % 100 * 1400 : 3 * MIB);

		launch_store_word(fx.stream, address_of(words), i);
		assert_ok(gpu_managed_free(kept));
		kept = words;
		if (i % 10 == 9) {
			finish(fx.stream);
			assert_int_equal(*kept, i);
		}
	}
	assert_ok(gpu_managed_free(kept));
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
}

static void footprint_stays_flat_over_managed_cycles(void)
{
	uint64_t resident;

	if (IS_SANITIZED)
		skip_because("a sanitizer keeps freed memory resident");
	cycle_managed(fx.in_guest ? 100 : 5000);
	resident = resident_bytes();
	cycle_managed(fx.in_guest ? 100 : 10000);
	assert_in_range(resident_bytes(), 0, resident + RESIDENT_SLACK_BYTES);
}

static void cycle_virtual(uint32_t number)
{
	uint64_t size = GPU_GRANULE_BYTES, address, vram, imported;
	int fd;

	assert_ok(gpu_address_reserve(size, 0, 0, &address));
	assert_ok(gpu_vram_create(fx.device, size, GPU_VRAM_EXPORTABLE, &vram));
	assert_ok(gpu_address_map(address, size, vram, 0));
	assert_ok(gpu_address_set_access(fx.device, address, size, GPU_ACCESS_READ_WRITE));
	if (!(number % 100)) {
		launch_store_word(fx.stream, address, number);
		assert_word(address, number);
		assert_ok(gpu_vram_export(vram, &fd));
		assert_ok(gpu_vram_import(fx.device, fd, 0, &imported));
		assert_ok(gpu_vram_release(imported));
		close(fd);
	}
	assert_ok(gpu_vram_release(vram));
	assert_ok(gpu_address_unmap(address, size));
	assert_ok(gpu_address_free(address, size));
}

static void cycle_ipc(uint32_t number)
{
	struct gpu_event *event = new_event(GPU_EVENT_SHARED), *opened_event;
	struct gpu_ipc_handle handle;
	uint64_t address, opened;

	assert_ok(gpu_memory_alloc(fx.device, 4, 0, &address));
	assert_ok(gpu_ipc_export_memory(fx.device, address, &handle));
	assert_ok(gpu_ipc_open_memory(fx.device, &handle, &opened));
	assert_ok(gpu_ipc_export_event(event, &handle));
	assert_ok(gpu_ipc_open_event(fx.device, &handle, &opened_event));
	if (!(number % 100))
		launch_store_word(fx.stream, opened, number);
	assert_ok(gpu_event_record(opened_event, fx.stream));
	assert_ok(gpu_event_destroy(opened_event));
	assert_ok(gpu_event_wait(event, fx.timeout_ns));
	assert_ok(gpu_event_destroy(event));
	assert_ok(gpu_ipc_close_memory(fx.device, opened));
	assert_ok(gpu_memory_free(fx.device, address));
}

static struct peer cycled_peer;

static void cycle_peer(uint32_t number)
{
	assert_ok(gpu_peer_enable(fx.device, cycled_peer.device, 0));
	assert_ok(gpu_peer_disable(fx.device, cycled_peer.device));
}

struct footprint {
	uint64_t resident_bytes;
	uint64_t free_bytes;
	size_t open_files;
};

static size_t count_open_files(void)
{
	glob_t files;
	size_t count;

	assert_int_equal(glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &files), 0);
	count = files.gl_pathc;
	globfree(&files);
	return count;
}

static struct footprint run_cycles(void (*cycle)(uint32_t number), uint32_t count)
{
	struct footprint footprint;

	for (uint32_t i = 0; i < count; i++)
		cycle(i);
	assert_ok(gpu_device_wait(fx.device, fx.timeout_ns));
	assert_ok(gpu_memory_trim(fx.device, 0));
	/* The thread that answers importers may not have closed its last connection yet. */
	sleep_ns(PAUSE_NS);
	footprint.resident_bytes = resident_bytes();
	footprint.free_bytes = device_attribute(GPU_DEVICE_FREE_MEMORY_BYTES);
	footprint.open_files = count_open_files();
	return footprint;
}

static void check_flat(void (*cycle)(uint32_t number))
{
	struct footprint before, after;
	uint64_t slack_bytes;

	if (IS_SANITIZED)
		skip_because("a sanitizer keeps freed memory resident");
	/* Before any launch, this makes the channel and the staging buffers of later downloads. */
	download(device_poisoned(4 * KIB), 4 * KIB);
	/* The first lap of a queue touches its pages. */
	launch_many(&(struct launcher){ fx.stream, device_poisoned(sizeof(uint32_t)) }, 1,
		    fx.in_guest ? 1 : 10000);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	before = run_cycles(cycle, fx.in_guest ? 101 : 1000);
	after = run_cycles(cycle, fx.in_guest ? 101 : 10000);
	prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
	assert_in_range(after.resident_bytes, 0, before.resident_bytes + RESIDENT_SLACK_BYTES);
	/* A leak of one file would not show, but one for each hundred cycles does. */
	assert_in_range(after.open_files, 0, before.open_files + 2);
	/* Other users of a card allocate too. A leak would take 40 MiB or more. */
	slack_bytes = fx.on_model ? 0 : 32 * MIB;
	/* The stream may earn its own channels late, and the module keeps those in VRAM. */
	if (fx.in_guest)
		slack_bytes = 64 * KIB;
	assert_true(after.free_bytes + slack_bytes >= before.free_bytes);
}

static void footprint_stays_flat_over_virtual_cycles(void)
{
	check_flat(cycle_virtual);
}

static void footprint_stays_flat_over_ipc_cycles(void)
{
	check_flat(cycle_ipc);
}

static void footprint_stays_flat_over_peer_cycles(void)
{
	uint64_t address;

	if (IS_SANITIZED)
		skip_because("a sanitizer keeps freed memory resident");
	cycled_peer = open_peer();
	assert_ok(gpu_memory_alloc(cycled_peer.device, 4, 0, &address));
	check_flat(cycle_peer);
	assert_ok(gpu_device_close(cycled_peer.device));
}

static const struct test tests[] = {
	TEST(footprint_stays_flat_over_virtual_cycles),
	TEST(footprint_stays_flat_over_ipc_cycles),
	TEST(footprint_stays_flat_over_peer_cycles),
	TEST(footprint_stays_flat_over_managed_cycles),
	TEST(footprint_stays_flat_over_many_launches),
	{},
};

TOPIC(STAGE_HEAVY, tests);

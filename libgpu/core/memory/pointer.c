// SPDX-License-Identifier: MIT
/*
 * Asking the kernel about every pointer would slow small copies. So it is asked only about ranges
 * that we have unmapped, and a range is forgotten once it turns out to be in use again.
 */
#include <inttypes.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/memory/pointer.h"
#include "core/memory/region.h"
#include "util/error.h"
#include "util/macros.h"

#define KIND_RESERVED GPU_MEMORY_DEVICE
#define KIND_UNMAPPED GPU_MEMORY_HOST

static struct region_map suspects = { PTHREAD_RWLOCK_INITIALIZER };

/* Another thread may have been changing the map. */
static void forget_all(void)
{
	region_map_init(&suspects);
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_all);
}

/* The caller has the range mapped, so whatever is noted there is out of date. */
static void note(struct va_range range, enum gpu_memory_kind kind)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct region old;

	pthread_once(&once, watch_forks);
	while (range.size_bytes && region_find(&suspects, range, &old))
		region_remove(&suspects, old.range.va, old.kind);
	/* If there is no memory for the note, only the check is lost. */
	if (range.size_bytes)
		region_insert(&suspects, &(struct region){ range, kind });
}

void pointer_note_device(struct va_range range)
{
	note(range, KIND_RESERVED);
}

void pointer_note_unmapping(struct va_range range)
{
	note(range, KIND_UNMAPPED);
}

/* A wait with no time only reads the word. process_vm_readv() fails on a driver's mappings. */
static bool is_readable(uint64_t va)
{
	return !syscall(SYS_futex, align_down(va, sizeof(uint32_t)), FUTEX_WAIT_PRIVATE, UINT32_MAX,
			&(struct timespec){ 0 }) ||
	       errno != EFAULT;
}

int pointer_check(uint64_t va, const char *name)
{
	struct region suspect;

	if (!region_find(&suspects, (struct va_range){ va, 1 }, &suspect))
		return 0;
	if (suspect.kind == KIND_RESERVED)
		return fail(-EINVAL, "%s: %#" PRIx64 " is a device address, not host memory", name,
			    va);
	if (!is_readable(va))
		return fail(-EINVAL, "%s: the memory at %#" PRIx64 " has been freed", name, va);
	region_remove(&suspects, suspect.range.va, KIND_UNMAPPED);
	return 0;
}

int gpu_host_check(const void *pointer)
{
	return pointer_check((uintptr_t)pointer, "pointer");
}

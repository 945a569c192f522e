// SPDX-License-Identifier: MIT
/* Sleeping, and noticing that a channel died. */
#include "backend/nvrm/nvrm.h"
#include "util/barrier.h"
#include "util/clock.h"

/* Even the shortest nap ends about 75 us late, which is less than 1% of a wait only from here on. */
#define SPIN_NS (10 * NSEC_PER_MSEC)
/* A nap is this fraction of the wait so far, which bounds both lateness and CPU time. */
#define NAP_DIVISOR 256
#define NAP_MAX_NS (2 * NSEC_PER_MSEC)

/* All channels share one notifier, since a fault on any is the device's. */
static const struct rm_error_notifier *error_notifier(const struct nvrm_device *device)
{
	return device->context.notifier.mapping.cpu;
}

static bool faulted(const struct nvrm_device *device)
{
	return __atomic_load_n(&error_notifier(device)->status, __ATOMIC_ACQUIRE);
}

int nvrm_status(struct backend_device *base, struct backend_fault *fault_out)
{
	struct nvrm_device *device = to_nvrm(base);

	if (!faulted(device))
		return 0;
	return nvrm_explain_fault(device, error_notifier(device)->xid, fault_out);
}

static void nap(uint64_t waited_ns, uint64_t left_ns)
{
	uint64_t nap_ns = min_u64(min_u64(waited_ns / NAP_DIVISOR, NAP_MAX_NS), left_ns);

	nanosleep(&(struct timespec){ .tv_nsec = (long)nap_ns }, NULL);
}

/*
 * Naps, not an interrupt: that would have to be queued with the work, before anyone knows that the
 * wait will be long, and so would tax every short one.
 */
void nvrm_sleep(struct backend_device *base, struct backend_memory *memory, const uint64_t *word,
		uint64_t value, uint64_t deadline_ns)
{
	uint64_t start_ns = clock_now_ns(), now_ns = start_ns;

	while (semaphore_load(word) < value && !faulted(to_nvrm(base)) && now_ns < deadline_ns) {
		if (now_ns - start_ns < SPIN_NS)
			cpu_relax();
		else
			nap(now_ns - start_ns, deadline_ns - now_ns);
		now_ns = clock_now_ns();
	}
}

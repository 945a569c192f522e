/* SPDX-License-Identifier: MIT */
/*
 * A loan maps a buffer for another handle of the same card, for the library's own copies. It has
 * other addresses, so a program's kernels gain no access. It lasts until either side goes.
 */
#ifndef LIBGPU_CORE_MEMORY_LOAN_H
#define LIBGPU_CORE_MEMORY_LOAN_H

#include "core/memory/buffer.h"

struct loan {
	struct list link;
	struct gpu_device *user;
	const struct buffer *origin;
	struct buffer *buffer;
	/* The work that uses it is waited for. If that fails, it stays until the user closes. */
	atomic_bool is_stuck;
};

/* Of the allocation at *@va, which it changes to the user's address. NULL if there can be none. */
struct loan *loan_get(struct gpu_device *user, struct gpu_device *owner, uint64_t *va);
/* Ends the loans of a buffer, or those to a device. The other argument is NULL. */
void loans_end(const struct buffer *origin, const struct gpu_device *user);

#endif

// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <unistd.h>

#include "core/memory/loan.h"
#include "core/memory/peer.h"
#include "core/memory/pool.h"

/* Guards the list. Held while drivers map. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list loans = { &loans, &loans };
static atomic_bool has_lent;

/* The child of a fork() has no open device. */
static void forget_all(void)
{
	pthread_mutex_init(&lock, NULL);
	list_init(&loans);
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_all);
}

/* Needs the lock. */
static struct loan *find_or_add(struct gpu_device *user, struct gpu_device *owner,
				const struct buffer *origin)
{
	struct buffer *buffer;
	struct loan *loan;
	int fd, ret;

	list_for_each_entry(struct loan, old, &loans, link) {
		if (old->user == user && old->origin == origin)
			return old;
	}
	loan = malloc(sizeof(*loan));
	ret = loan ? device_export(owner, origin->memory, &fd) : -ENOMEM;
	if (!ret) {
		ret = buffer_import(user, fd, 0, origin->size_bytes, &buffer);
		close(fd);
	}
	if (ret) {
		free(loan);
		return NULL;
	}
	*loan = (struct loan){ .user = user, origin, buffer };
	list_append(&loans, &loan->link);
	has_lent = true;
	return loan;
}

struct loan *loan_get(struct gpu_device *user, struct gpu_device *owner, uint64_t *va)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const struct buffer *origin;
	struct region region;
	struct loan *loan;

	if (!peer_is_same_card(user, owner) ||
	    !region_find(&owner->memory->regions, (struct va_range){ *va, 1 }, &region) ||
	    region.kind != GPU_MEMORY_DEVICE)
		return NULL;
	origin = region.is_pooled ? pool_locate(region.owner, &(struct va_range){ 0 }) :
				    region.owner;
	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&lock);
	loan = find_or_add(user, owner, origin);
	pthread_mutex_unlock(&lock);
	if (loan)
		*va += loan->buffer->va - origin->va;
	return loan;
}

void loans_end(const struct buffer *origin, const struct gpu_device *user)
{
	if (!has_lent)
		return;
	pthread_mutex_lock(&lock);
	list_for_each_entry_safe(struct loan, loan, &loans, link) {
		if (loan->origin != origin && loan->user != user)
			continue;
		if (!loan->is_stuck)
			buffer_destroy(loan->user, loan->buffer);
		list_remove(&loan->link);
		free(loan);
	}
	pthread_mutex_unlock(&lock);
}

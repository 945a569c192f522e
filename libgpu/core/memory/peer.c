// SPDX-License-Identifier: MIT
/* A device with access imports each of the owner's buffers, and maps it at the same address. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/memory/loan.h"
#include "core/memory/peer.h"

#define POLL_US 50

struct access {
	struct list link;
	struct gpu_device *user;
	struct gpu_device *owner;
	struct list mirrors;
	struct fence_set awaited; /* of the user */
	bool user_is_closing; /* its queues may be gone, or its kernels may still run */
};

struct mirror {
	struct list link; /* in its access's */
	struct list buffer_link;
	struct access *access;
	struct backend_memory *memory;
};

/* Guards all accesses and mirrors. Held while drivers map, but never across a wait. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list accesses = { &accesses, &accesses };

/* The child of a fork() has no open device. */
static void forget_all(void)
{
	pthread_mutex_init(&lock, NULL);
	list_init(&accesses);
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_all);
}

bool peer_is_same_card(const struct gpu_device *a, const struct gpu_device *b)
{
	return a->ops == b->ops && !strcmp(a->backend->caps.uuid, b->backend->caps.uuid);
}

static int check_reach(const struct gpu_device *user, const struct gpu_device *owner)
{
	if ((user->ops == owner->ops && user->ops->reaches_other_cards) ||
	    peer_is_same_card(user, owner))
		return 0;
	return fail(-ENOTSUP, "device %u cannot reach the memory of device %u, another card",
		    user->index, owner->index);
}

int peer_import(struct gpu_device *to, struct gpu_device *from, struct backend_memory *memory,
		struct backend_memory **memory_out)
{
	int fd, ret = check_reach(to, from);

	if (!ret)
		ret = device_export(from, memory, &fd);
	if (ret)
		return ret;
	ret = to->ops->memory_import(to->backend, fd, memory_out);
	close(fd);
	return ret;
}

static bool is_mirrored(const struct buffer *buffer)
{
	return buffer->kind == BUFFER_DEVICE || buffer->kind == BUFFER_DEVICE_MAYBE_MAPPED;
}

static int map_mirror(struct mirror *mirror, const struct buffer *buffer)
{
	struct backend_mapping mapping = { .va = buffer->va,
					   .size_bytes = buffer->size_bytes,
					   .ends_with_memory = true };
	struct gpu_device *user = mirror->access->user;
	int ret = peer_import(user, mirror->access->owner, buffer->memory, &mirror->memory);

	if (ret)
		return ret;
	ret = user->ops->memory_map(user->backend, mirror->memory, &mapping);
	if (ret)
		user->ops->memory_free(user->backend, mirror->memory);
	return ret;
}

static int add_mirror(struct access *access, struct buffer *buffer)
{
	struct mirror *mirror;
	int ret;

	/* A lost device runs no more work. */
	if (access->user_is_closing || device_has_faulted(access->user))
		return 0;
	/* The buffer may have been created just as the access began. */
	list_for_each_entry(struct mirror, old, &buffer->mirrors, buffer_link) {
		if (old->access == access)
			return 0;
	}
	mirror = malloc(sizeof(*mirror));
	if (!mirror)
		return fail_no_memory();
	mirror->access = access;
	ret = map_mirror(mirror, buffer);
	if (ret) {
		free(mirror);
		return fail(ret, "device %u cannot map its peer's memory: %s", access->user->index,
			    error_text());
	}
	list_append(&access->mirrors, &mirror->link);
	list_append(&buffer->mirrors, &mirror->buffer_link);
	return 0;
}

static void remove_mirror(struct mirror *mirror)
{
	struct gpu_device *user = mirror->access->user;

	user->ops->memory_free(user->backend, mirror->memory);
	list_remove(&mirror->link);
	list_remove(&mirror->buffer_link);
	free(mirror);
}

static bool has_users(struct gpu_device *owner)
{
	return atomic_load(&owner->memory->peer_users);
}

int peers_add_buffer(struct gpu_device *device, struct buffer *buffer)
{
	int ret = 0;

	if (!is_mirrored(buffer) || !has_users(device))
		return 0;
	pthread_mutex_lock(&lock);
	list_for_each_entry(struct access, access, &accesses, link) {
		if (!ret && access->owner == device)
			ret = add_mirror(access, buffer);
	}
	pthread_mutex_unlock(&lock);
	return ret;
}

void peers_remove_buffer(struct gpu_device *device, struct buffer *buffer)
{
	if (!is_mirrored(buffer))
		return;
	loans_end(buffer, NULL);
	if (!has_users(device))
		return;
	pthread_mutex_lock(&lock);
	list_for_each_entry_safe(struct mirror, mirror, &buffer->mirrors, buffer_link)
		remove_mirror(mirror);
	pthread_mutex_unlock(&lock);
}

bool peers_find_region(struct gpu_device *device, uint64_t va, struct region *region_out)
{
	bool found = false;

	if (!atomic_load(&device->memory->peer_owners))
		return false;
	pthread_mutex_lock(&lock);
	list_for_each_entry(struct access, access, &accesses, link) {
		if (!found && access->user == device)
			found = region_find(&access->owner->memory->regions,
					    (struct va_range){ va, 1 }, region_out) &&
				region_out->kind == GPU_MEMORY_DEVICE;
	}
	pthread_mutex_unlock(&lock);
	region_out->cpu = NULL;
	region_out->buffer = NULL;
	return found;
}

/* It asks the backend for faults, since reporting one takes locks that come before ours. */
static bool users_are_done(const struct gpu_device *owner)
{
	list_for_each_entry(struct access, access, &accesses, link) {
		struct gpu_device *user = access->user;

		if (access->owner == owner &&
		    (access->user_is_closing ||
		     (!fence_set_reached(user, &access->awaited) &&
		      !user->ops->status(user->backend, &(struct backend_fault){ 0 }))))
			return false;
	}
	return true;
}

/* It polls, and drops the lock in between, since any of the users may be closed meanwhile. */
int peers_wait(struct gpu_device *device)
{
	uint64_t deadline_ns;
	bool is_done;

	if (!has_users(device))
		return 0;
	deadline_ns = clock_deadline_ns(stall_timeout_ns(device));
	pthread_mutex_lock(&lock);
	list_for_each_entry(struct access, access, &accesses, link) {
		if (access->owner == device && !access->user_is_closing)
			fence_set_now(access->user, &access->awaited);
	}
	while (!(is_done = users_are_done(device)) && clock_now_ns() < deadline_ns) {
		pthread_mutex_unlock(&lock);
		usleep(POLL_US);
		pthread_mutex_lock(&lock);
	}
	pthread_mutex_unlock(&lock);
	return is_done ? 0 : fail(-ETIMEDOUT, "timed out waiting for a peer's work");
}

static void end_access(struct access *access)
{
	list_for_each_entry_safe(struct mirror, mirror, &access->mirrors, link)
		remove_mirror(mirror);
	atomic_fetch_sub(&access->owner->memory->peer_users, 1);
	atomic_fetch_sub(&access->user->memory->peer_owners, 1);
	list_remove(&access->link);
	free(access);
}

void peers_leave(struct gpu_device *device)
{
	if (!has_users(device) && !atomic_load(&device->memory->peer_owners))
		return;
	peers_wait(device);
	pthread_mutex_lock(&lock);
	list_for_each_entry_safe(struct access, access, &accesses, link) {
		access->user_is_closing |= access->user == device;
		if (access->owner == device)
			end_access(access);
	}
	pthread_mutex_unlock(&lock);
}

void peers_release(struct gpu_device *device)
{
	loans_end(NULL, device);
	if (!atomic_load(&device->memory->peer_owners))
		return;
	pthread_mutex_lock(&lock);
	list_for_each_entry_safe(struct access, access, &accesses, link) {
		if (access->user == device)
			end_access(access);
	}
	pthread_mutex_unlock(&lock);
}

static struct access *find_access(const struct gpu_device *user, const struct gpu_device *owner)
{
	list_for_each_entry(struct access, access, &accesses, link) {
		if (access->user == user && access->owner == owner)
			return access;
	}
	return NULL;
}

/* The buffers outlive the owner's lock, since destroying one now waits for ours. */
static int mirror_all(struct access *access)
{
	struct memory_manager *memory = access->owner->memory;
	struct buffer **buffers;
	size_t count = 0;
	int ret = 0;

	pthread_mutex_lock(&memory->lock);
	list_for_each_entry(struct buffer, buffer, &memory->buffers, link)
		count++;
	buffers = calloc(count + 1, sizeof(struct buffer *));
	count = 0;
	list_for_each_entry(struct buffer, buffer, &memory->buffers, link) {
		if (buffers && is_mirrored(buffer))
			buffers[count++] = buffer;
	}
	pthread_mutex_unlock(&memory->lock);
	if (!buffers)
		return fail_no_memory();
	for (size_t i = 0; i < count && !ret; i++)
		ret = add_mirror(access, buffers[i]);
	free(buffers);
	return ret;
}

static int begin_access(struct gpu_device *user, struct gpu_device *owner)
{
	struct access *access;
	int ret;

	if (find_access(user, owner))
		return fail(-EEXIST, "the device has access to this peer already");
	access = calloc(1, sizeof(*access));
	if (!access)
		return fail_no_memory();
	access->user = user;
	access->owner = owner;
	list_init(&access->mirrors);
	list_append(&accesses, &access->link);
	atomic_fetch_add(&owner->memory->peer_users, 1);
	atomic_fetch_add(&user->memory->peer_owners, 1);
	ret = mirror_all(access);
	if (ret)
		end_access(access);
	return ret;
}

/* The public calls */

int gpu_peer_is_reachable(uint32_t index, uint32_t peer_index, uint32_t *is_reachable_out)
{
	const struct backend_ops *ops;
	struct backend_card card;
	int ret = is_reachable_out ? device_find_card(index, &ops, &card) :
				     fail_null("is_reachable_out");

	if (!ret)
		ret = device_find_card(peer_index, &ops, &card);
	if (!ret)
		*is_reachable_out = index == peer_index || ops->reaches_other_cards;
	return ret;
}

static int check_pair(struct gpu_device *device, struct gpu_device *peer)
{
	int ret = device_check(device);

	if (!ret)
		ret = peer ? device_check(peer) : fail_null("peer");
	return ret || device != peer ? ret : fail(-EINVAL, "a device cannot be its own peer");
}

int gpu_peer_enable(struct gpu_device *device, struct gpu_device *peer, uint32_t flags)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int ret = check_pair(device, peer);

	if (!ret)
		ret = check_flags(flags, 0);
	if (!ret)
		ret = device_check_fault(device);
	if (!ret)
		ret = check_reach(device, peer);
	if (ret)
		return ret;
	memory_note_sharing(peer);
	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&lock);
	ret = begin_access(device, peer);
	pthread_mutex_unlock(&lock);
	return ret;
}

int gpu_peer_disable(struct gpu_device *device, struct gpu_device *peer)
{
	struct fence_set fences;
	struct access *access;
	int ret = check_pair(device, peer);

	if (ret)
		return ret;
	fence_set_now(device, &fences);
	/* After a fault nothing runs any more. */
	ret = fence_set_wait(device, &fences, stall_timeout_ns(device));
	if (ret == -ETIMEDOUT)
		return ret;
	pthread_mutex_lock(&lock);
	access = find_access(device, peer);
	ret = access ? 0 : fail(-ENOENT, "the device has no access to this peer");
	if (access)
		end_access(access);
	pthread_mutex_unlock(&lock);
	return ret;
}

// SPDX-License-Identifier: MIT
/*
 * One sparse file holds all of a process's pages, so that they take no descriptors. Every process
 * maps it in windows of many pages, and need not ask the exporter for a page in a window that it has.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/memory/buffer.h"
#include "core/stream/shared_page.h"

#define WINDOW_BYTES (2 * MIB)

struct contents {
	char data[SHARED_PAGE_DATA_BYTES];
	struct ipc_handle handle;
	atomic_uint users;
	atomic_bool is_withdrawn;
};

struct window {
	struct list link;
	uint64_t process;
	uint64_t offset_bytes;
	char *cpu;
	int exporter; /* a pidfd; -1 if there is none, as in another namespace */
	unsigned int references;
};

/* Guards the rest. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list windows = { &windows, &windows };
static int file = -1;
static uint64_t used_bytes;

static void free_window(struct window *window)
{
	if (window->exporter >= 0)
		close(window->exporter);
	list_remove(&window->link);
	free(window);
}

static void forget_all(void)
{
	pthread_mutex_init(&lock, NULL);
	list_for_each_entry_safe(struct window, window, &windows, link)
		free_window(window);
	if (file >= 0)
		close(file);
	file = -1;
	used_bytes = 0;
}

static void hold_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
	pthread_mutex_unlock(&lock);
}

static void watch_forks(void)
{
	pthread_atfork(hold_lock, release_lock, forget_all);
}

/* These five need the lock. */

static bool exporter_lives(const struct window *window)
{
	return window->exporter >= 0 && !poll(&(struct pollfd){ window->exporter, POLLIN }, 1, 0);
}

static struct window *find_window(const struct ipc_handle *handle)
{
	list_for_each_entry(struct window, window, &windows, link) {
		if (window->process == handle->process &&
		    window->offset_bytes == align_down(handle->offset_bytes, WINDOW_BYTES))
			return window;
	}
	return NULL;
}

/* An unused window stays until its process has a newer one, or has ended. */
static struct window *map_window(const struct ipc_handle *handle, int fd, pid_t exporter)
{
	uint64_t offset_bytes = align_down(handle->offset_bytes, WINDOW_BYTES);
	struct window *window = malloc(sizeof(*window));
	char *cpu = window ? mmap(NULL, WINDOW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
				  (off_t)offset_bytes) :
			     MAP_FAILED;

	if (cpu == MAP_FAILED) {
		free(window);
		return NULL;
	}
	madvise(cpu, WINDOW_BYTES, MADV_DONTFORK);
	list_for_each_entry_safe(struct window, old, &windows, link) {
		if (!old->references && (old->process == handle->process || !exporter_lives(old))) {
			munmap(old->cpu, WINDOW_BYTES);
			free_window(old);
		}
	}
	*window = (struct window){ .process = handle->process,
				   offset_bytes,
				   cpu,
				   (int)syscall(SYS_pidfd_open, exporter, 0) };
	list_append(&windows, &window->link);
	return window;
}

static void attach(struct shared_page *page, struct window *window, uint64_t offset_bytes)
{
	page->window = window;
	page->data = window->cpu + offset_bytes % WINDOW_BYTES;
	window->references++;
}

static int map_page(struct shared_page *page, const struct ipc_handle *handle, int fd,
		    pid_t exporter)
{
	struct window *window = find_window(handle) ?: map_window(handle, fd, exporter);

	if (!window)
		return fail(-ENOMEM, "cannot map a shared event: %s", strerror(errno));
	attach(page, window, handle->offset_bytes);
	return 0;
}

static int open_exported(struct ipc_export *export, struct ipc_grant *grant_out, int *fd_out)
{
	struct contents *contents = container_of(export, struct shared_page, export)->data;

	*fd_out = fcntl(file, F_DUPFD_CLOEXEC, 0);
	if (*fd_out < 0)
		return -errno;
	/* The importer counts from here on, or the page could be removed before it arrives. */
	contents->users++;
	return 0;
}

static int create(struct shared_page *page)
{
	struct ipc_handle *handle = &page->export.handle;
	struct contents *contents;
	int ret = ipc_own_name(&handle->process);

	if (ret)
		return ret;
	pthread_mutex_lock(&lock);
	if (file < 0)
		file = memfd_create("gpu-events", MFD_CLOEXEC);
	if (file < 0 ||
	    (!(used_bytes % WINDOW_BYTES) && ftruncate(file, (off_t)(used_bytes + WINDOW_BYTES)))) {
		ret = fail(-ENOMEM, "cannot make a shared event: %s", strerror(errno));
	} else {
		handle->offset_bytes = used_bytes;
		used_bytes += host_page_bytes();
		ret = map_page(page, handle, file, getpid());
	}
	pthread_mutex_unlock(&lock);
	if (ret)
		return ret;
	contents = page->data;
	contents->users = 1;
	page->export.open = open_exported;
	ret = ipc_publish(&page->export, IPC_EVENT);
	contents->handle = *handle;
	return ret;
}

static bool join(struct contents *contents, const struct ipc_handle *handle)
{
	unsigned int users = contents->users;

	if (memcmp(&contents->handle, handle, sizeof(*handle)) != 0 || contents->is_withdrawn)
		return false;
	while (users && !atomic_compare_exchange_weak(&contents->users, &users, users + 1))
		continue;
	return users;
}

static bool import_unasked(struct shared_page *page, const struct ipc_handle *handle)
{
	struct window *window;

	pthread_mutex_lock(&lock);
	window = handle->offset_bytes % host_page_bytes() ? NULL : find_window(handle);
	if (window && exporter_lives(window) &&
	    join((void *)(window->cpu + handle->offset_bytes % WINDOW_BYTES), handle))
		attach(page, window, handle->offset_bytes);
	pthread_mutex_unlock(&lock);
	return page->window;
}

static int import(struct shared_page *page, struct gpu_device *device,
		  const struct gpu_ipc_handle *handle)
{
	struct ipc_handle parsed;
	struct ipc_grant grant;
	int fd, ret;

	memcpy(&parsed, handle, sizeof(parsed));
	if (import_unasked(page, &parsed))
		return 0;
	ret = ipc_fetch(device, handle, IPC_EVENT, &grant, &fd);
	if (ret)
		return ret;
	pthread_mutex_lock(&lock);
	ret = map_page(page, &parsed, fd, (pid_t)grant.pid);
	pthread_mutex_unlock(&lock);
	close(fd);
	return ret;
}

int shared_page_open(struct shared_page *page, struct gpu_device *device,
		     const struct gpu_ipc_handle *handle)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, watch_forks);
	return handle ? import(page, device, handle) : create(page);
}

void shared_page_withdraw(struct shared_page *page)
{
	if (!page->export.open)
		return;
	((struct contents *)page->data)->is_withdrawn = true;
	ipc_withdraw(&page->export);
}

void shared_page_close(struct shared_page *page)
{
	struct contents *contents = page->data;

	if (!contents)
		return;
	if (!--contents->users)
		madvise(contents, host_page_bytes(), MADV_REMOVE);
	pthread_mutex_lock(&lock);
	page->window->references--;
	pthread_mutex_unlock(&lock);
}

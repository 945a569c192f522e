/* SPDX-License-Identifier: MIT */
/* A page of host memory that other processes can open by a handle. It lasts while any has it open. */
#ifndef LIBGPU_CORE_STREAM_SHARED_PAGE_H
#define LIBGPU_CORE_STREAM_SHARED_PAGE_H

#include "core/memory/ipc_socket.h"

#define SHARED_PAGE_DATA_BYTES 4000

struct shared_page {
	struct ipc_export export; /* its open() is NULL if the page was imported */
	struct window *window;
	void *data; /* zeros at first */
};

/* With no @handle, it makes a new page and publishes it. @page must be zeroed. */
int shared_page_open(struct shared_page *page, struct gpu_device *device,
		     const struct gpu_ipc_handle *handle);
/* From now on its handle opens nothing, if it is this process's. */
void shared_page_withdraw(struct shared_page *page);
/* Also after a failed open. */
void shared_page_close(struct shared_page *page);

#endif

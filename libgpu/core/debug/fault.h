/* SPDX-License-Identifier: MIT */
/* Finding a fault, and putting together what the driver and the library know of it. */
#ifndef LIBGPU_CORE_FAULT_H
#define LIBGPU_CORE_FAULT_H

#include "backend/backend.h"
#include "util/error.h"

struct fault {
	struct backend_fault cause;
	char *kernel_name; /* NULL if unknown */
	char text[ERROR_TEXT_BYTES];
};

/* Asks the backend. Returns zero, or -EIO with the fault's text. May take the device's lock. */
int fault_poll(struct gpu_device *device);

#endif

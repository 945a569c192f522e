/* SPDX-License-Identifier: MIT */
/* The functions that kernels call and cubins lack: printf(), assert(), malloc() and free(). */
#ifndef LIBGPU_CORE_SERVICES_H
#define LIBGPU_CORE_SERVICES_H

#include "core/module/module.h"
#include "core/services/print.h"

enum service {
	SERVICE_PRINT,
	SERVICE_ASSERT,
	SERVICE_HEAP,
	SERVICES
};

struct services {
	struct printer printer;
	struct service_reports *_Atomic reports; /* NULL until a service is loaded */

	pthread_mutex_t load_lock; /* guards the rest; taken before the device's */
	struct gpu_module *modules[SERVICES];
	bool is_started[SERVICES];
};

/* For gpu_device_open(): takes host memory only. */
int services_init(struct gpu_device *device);
/* For gpu_device_close(), once the queues are gone; also if the above failed or never ran. */
void services_release(struct gpu_device *device);
/* Finds an import, and loads its service if need be. -ENOENT if there is none. May stall. */
int services_resolve(struct gpu_device *device, const char *name,
		     struct module_function *function_out);
/* Puts what a service knows into the error text. True if an assertion failed. */
bool services_explain_fault(struct gpu_device *device);

/* For the end of each wait. */
static inline void services_deliver_text(struct gpu_device *device)
{
	printer_deliver(&device->services->printer);
}

#endif

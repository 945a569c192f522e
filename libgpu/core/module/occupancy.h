/* SPDX-License-Identifier: MIT */
/* How much of a launch the device holds at once. These neither allocate, lock nor fail. */
#ifndef LIBGPU_CORE_MODULE_OCCUPANCY_H
#define LIBGPU_CORE_MODULE_OCCUPANCY_H

#include <gpu.h>

/* Zero if the block or its shared memory is beyond a limit. Clusters are ignored. */
uint32_t occupancy_blocks_per_sm(const struct gpu_kernel *kernel,
				 const struct gpu_launch_desc *desc);

/* Uses the cluster size of @desc, or else the kernel's. Zero if there is none, or none fits. */
uint32_t occupancy_clusters(const struct gpu_kernel *kernel, const struct gpu_launch_desc *desc);

#endif

/* SPDX-License-Identifier: MIT */
/* What launches and occupancy queries share. */
#ifndef LIBGPU_CUDA_DRIVER_LAUNCH_CONFIG_H
#define LIBGPU_CUDA_DRIVER_LAUNCH_CONFIG_H

#include "cuda/driver/module/module.h"

/* The attributes of a launch that libgpu has. */
struct launch_options {
	bool is_cooperative;
	bool has_carveout;
	int carveout_percent;
	uint32_t cluster[3];
};

cu_result launch_read_attribute(struct launch_options *options, unsigned int id,
				const union cu_attribute_value *value);
cu_result launch_read_attributes(struct launch_options *options,
				 const struct cu_launch_config *config);
/* Fills in the carve-out and the cluster that a function's settings and a launch's options give. */
void launch_apply_options(struct gpu_launch_desc *desc, const struct cu_function *function,
			  const struct launch_options *options);
cu_result launch_check_cluster(const struct cu_function *function,
			       const struct gpu_launch_desc *desc);
uint32_t function_max_cluster_blocks(const struct cu_function *function);
/* Applies the options, and checks the whole shape against the function and the device. */
cu_result launch_configure(struct gpu_launch_desc *desc, const struct cu_function *function,
			   const struct launch_options *options);

static inline bool has_cluster(const uint32_t cluster[3])
{
	return cluster[0] | cluster[1] | cluster[2];
}

#endif

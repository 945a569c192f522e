/* SPDX-License-Identifier: MIT */
/* Gets a cubin from what a program loads: a cubin, a fatbin or PTX. */
#ifndef LIBGPU_CUDA_DRIVER_IMAGE_H
#define LIBGPU_CUDA_DRIVER_IMAGE_H

#include "cuda/driver/context/device.h"
#include "cuda/driver/module/jit.h"

/* Allocated bytes, which their owner frees. */
struct blob {
	void *bytes;
	size_t size_bytes;
};

/* What an image was made from, and the options that affect compiling it. */
struct image_source {
	struct blob code;
	struct jit_flags flags;
};

/* These need the device to have been described. @source_out is zeroed, or NULL. */
cu_result cubin_from_memory(struct blob *cubin_out, const struct device *device, const void *data,
			    const struct jit_list *jit, struct image_source *source_out);
cu_result cubin_from_file(struct blob *cubin_out, const struct device *device, const char *path,
			  const struct jit_list *jit, struct image_source *source_out);
cu_result cubin_from_source(struct blob *cubin_out, const struct device *device,
			    const struct image_source *source);

/* Returns zero or a negative errno. A zero follows the bytes. */
int blob_read(struct blob *blob, int fd);
bool write_all(int fd, const void *bytes, size_t size_bytes);

cu_result ptx_compile(struct blob *cubin_out, const char *ptx, unsigned int sm_version,
		      const struct jit_flags *flags, const struct jit_list *jit);

/* The key holds all that affects the compiler's output. Cache errors are ignored. */
bool ptx_cache_load(const char *key, struct blob *cubin_out);
void ptx_cache_store(const char *key, const struct blob *cubin);

#endif

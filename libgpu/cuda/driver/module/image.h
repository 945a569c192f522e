/* SPDX-License-Identifier: MIT */
/* Gets a cubin from what a program loads: a cubin, a fatbin or PTX. */
#ifndef LIBGPU_CUDA_DRIVER_IMAGE_H
#define LIBGPU_CUDA_DRIVER_IMAGE_H

#include "cuda/driver/context/device.h"

/* Allocated bytes, which their owner frees. */
struct blob {
	void *bytes;
	size_t size_bytes;
};

struct image {
	struct blob cubin;
	int ptx_version; /* the architecture that its source was compiled for: 75 for sm_75 */
};

/* A caller's lists of CU_JIT_* options and their values. Some of the values are results. */
struct jit_list {
	unsigned int count;
	const unsigned int *options;
	void **values;
};

/* What an image was made from, and the options that affect compiling it. */
struct image_source {
	struct blob code;
	unsigned int count;
	unsigned int options[CU_JIT_NUM_OPTIONS];
	void *values[CU_JIT_NUM_OPTIONS];
};

/* These need the device to have been described. @source_out is zeroed, or NULL. */
cu_result image_from_memory(struct image *image, const struct device *device, const void *data,
			    const struct jit_list *jit, struct image_source *source_out);
cu_result image_from_file(struct image *image, const struct device *device, const char *path,
			  const struct jit_list *jit, struct image_source *source_out);
cu_result image_from_source(struct image *image, const struct device *device,
			    struct image_source *source);

/* Returns zero or a negative errno. A zero follows the bytes. */
int blob_read(struct blob *blob, int fd);
bool write_all(int fd, const void *bytes, size_t size_bytes);

cu_result jit_check(const struct jit_list *jit);
void jit_save_flags(struct image_source *source, const struct jit_list *jit);
/* Fills in the options that are results. */
void jit_set_results(const struct jit_list *jit, const char *log, bool failed, uint64_t elapsed_ns);
cu_result ptx_compile(struct image *image, const char *ptx, unsigned int sm_version,
		      const struct jit_list *jit);

/* The key holds all that affects the compiler's output. Cache errors are ignored. */
bool ptx_cache_load(const char *key, struct blob *cubin_out);
void ptx_cache_store(const char *key, const struct blob *cubin);

#endif

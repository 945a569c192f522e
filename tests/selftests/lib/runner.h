/* SPDX-License-Identifier: GPL-2.0 */
/* The card as libgpu opens it, with one stream and the kernels of tests/kernels/basic.cu. */
#ifndef SELFTESTS_RUNNER_H
#define SELFTESTS_RUNNER_H

#include <gpu.h>
#include <stdbool.h>

#define must_gpu(call) must_gpu_at(__FILE__, __LINE__, #call, call)

/* Enough short blocks to outlast any test. */
#define ENDLESS_BLOCKS (1u << 26)

struct runner {
	struct gpu_device *device;
	struct gpu_stream *stream;
	struct gpu_module *module;
};

void must_gpu_at(const char *file, int line, const char *what, int result);

void runner_open(struct runner *runner);
void runner_close(struct runner *runner);
/* Zeroed and pinned. */
void *runner_host(struct runner *runner, size_t size_bytes);
/* Returns as gpu_stream_wait(). */
int runner_finish(struct runner *runner);

void runner_store_word(struct runner *runner, uint64_t dst, uint32_t value);
void runner_mix_value(struct runner *runner, uint64_t state, uint32_t value);
void runner_mix_words(struct runner *runner, uint64_t states, uint64_t values, uint32_t count);
/* Returns once a kernel is running whose blocks end when the word is set, or after @limit_ns. */
uint32_t *runner_hold(struct runner *runner, uint32_t blocks, uint64_t limit_ns);
/* Whether a kernel that works in VRAM gives the CPU's result. */
bool runner_computes(struct runner *runner);

#endif

/* SPDX-License-Identifier: MIT */
/* What the tables of the Driver API and the Runtime API share. Each defines TRY(). */
#ifndef BENCH_CUDA_CALL_H
#define BENCH_CUDA_CALL_H

#include <stdio.h>

#include "bench/common/cuda_api.h"
#include "bench/common/library.h"

/* From CUDA_ERROR_ILLEGAL_ADDRESS to CUDA_ERROR_LAUNCH_FAILED. */
#define FIRST_FAULT_ERROR 700
#define LAST_FAULT_ERROR 719

enum outcome {
	OUTCOME_FAILED,
	OUTCOME_DONE,
	OUTCOME_NOT_READY
};

static inline enum outcome cuda_outcome(const char *call, int error,
					const char *(*error_text)(int error))
{
	if (!error)
		return OUTCOME_DONE;
	if (error == CUDA_ERROR_NOT_READY)
		return OUTCOME_NOT_READY;
	cli_message("%s failed with error %d: %s", call, error, error_text(error) ?: "unknown");
	if (error >= FIRST_FAULT_ERROR && error <= LAST_FAULT_ERROR)
		exit(fault_exit_status);
	return OUTCOME_FAILED;
}

/* No benchmark makes every call, so a missing one is an error only when it is made. */
static inline enum outcome cuda_is_missing(const char *call)
{
	cli_message("the CUDA library has no %s", call);
	return OUTCOME_FAILED;
}

static inline bool cuda_is_done(enum outcome outcome)
{
	if (outcome == OUTCOME_FAILED)
		exit(EXIT_FAILURE);
	return outcome == OUTCOME_DONE;
}

#define CUDA_TRY(function, call, error_text, ...)                               \
	((function) ? cuda_outcome(call, (function)(__VA_ARGS__), error_text) : \
		      cuda_is_missing(call))
#define QUERY(name, ...) cuda_is_done(TRY(name, __VA_ARGS__))
#define CALL(name, ...) (QUERY(name, __VA_ARGS__) ? (void)0 : die("%s is not ready", #name))

static inline void cuda_name_version(struct identity *identity, int version)
{
	snprintf(identity->version, TEXT_BYTES, "%d.%d", version / 1000, version % 1000 / 10);
}

static inline void cuda_list_args(void **list, const struct gpu_arg *args, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		list[i] = (void *)args[i].value;
}

static inline struct cu_shape cuda_shape(const struct launch *launch)
{
	return (struct cu_shape){ { launch->blocks, 1, 1 }, { launch->threads, 1, 1 } };
}

/* For a launch that has a cluster or may start early. */
static inline struct cu_attribute cuda_attribute(const struct launch *launch)
{
	struct cu_attribute attribute = { CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION };

	if (launch->cluster_blocks) {
		attribute.value.cluster[0] = launch->cluster_blocks;
		attribute.value.cluster[1] = attribute.value.cluster[2] = 1;
	} else {
		attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
		attribute.value.number = 1;
	}
	return attribute;
}

static inline unsigned int cuda_event_flags(enum event_kind kind)
{
	return (kind == EVENT_TIMED ? 0 : CU_EVENT_DISABLE_TIMING) |
	       (kind == EVENT_SHARED ? CU_EVENT_INTERPROCESS : 0);
}

static inline void cuda_add_one(void *counter)
{
	__atomic_add_fetch((uint32_t *)counter, 1, __ATOMIC_RELEASE);
}

static inline void *cuda_default_stream(void)
{
	return NULL;
}

#endif

/* SPDX-License-Identifier: MIT */
/*
 * A model with some memory and two channels, and the means to write push buffers by hand. The
 * numbers here are taken from NVIDIA's class headers, not from the model.
 */
#ifndef TESTS_MODEL_RIG_H
#define TESTS_MODEL_RIG_H

#include "harness/harness.h"
#include "model/model.h"
#include "util/macros.h"

#define RIG_SMS 4
#define RIG_VRAM_BYTES (16 * GIB)
#define RIG_RING_ENTRIES 16
#define RIG_HOST_BYTES (1 * MIB)

/* VRAM that the CPU can reach, through vram(). */
#define MAPPED_VA 0x200000000ull
#define MAPPED_BYTES (8 * MIB)
#define DESCRIPTORS_VA (MAPPED_VA + 2 * MIB)
#define CODE_VA (MAPPED_VA + 3 * MIB)
#define DATA_VA (MAPPED_VA + 4 * MIB)
/* Not mapped until a test does it. */
#define SPARE_VA 0x400000000ull

#define HOST 0
#define COMPUTE 1
#define COPY 4

#define HOST_SET_OBJECT 0x0
#define HOST_NOP 0x8
#define HOST_INTERRUPT 0x20
#define HOST_MEM_OP_A 0x28
#define HOST_SEM_ADDR_LO 0x5c
#define HOST_SEM_PAYLOAD_LO 0x64
#define HOST_SEM_EXECUTE 0x6c
#define HOST_WFI 0x78

#define ACQUIRE_EQUAL 0x0
#define RELEASE 0x1
#define ACQUIRE_AT_LEAST 0x2
#define ACQUIRE_CIRCULAR 0x3
#define ACQUIRE_AND 0x4
#define ACQUIRE_NOR 0x5
#define SWITCH_GROUP (1u << 12)
#define WITH_WFI (1u << 20)
#define WIDE (1u << 24)
#define STAMPED (1u << 25)

#define ENTRY_SYNC_WAIT (1ull << 63)

#define MEMBAR_SYSTEM 0
#define MEMBAR_GPU 1

#define COPY_SEMAPHORE 0x240
#define COPY_LAUNCH 0x300
#define COPY_OFFSETS 0x400
#define COPY_PITCHES 0x410
#define COPY_LINE_LENGTH 0x418
#define COPY_REMAP 0x700
#define COPY_TARGET_IMAGE 0x70c
#define COPY_SOURCE_IMAGE 0x728
#define COPY_SOURCE_ORIGIN 0x744
#define COPY_TARGET_ORIGIN 0x74c

#define DMA_PIPELINED 0x1
#define DMA_ORDERED 0x2
#define DMA_FLUSH 0x4
#define DMA_RELEASE 0x8
#define DMA_RELEASE_STAMPED 0x10
#define DMA_INTERRUPT 0x40
#define DMA_SOURCE_PITCH 0x80
#define DMA_TARGET_PITCH 0x100
#define DMA_PITCH 0x180
#define DMA_LINES 0x200
#define DMA_REMAP 0x400
#define DMA_FLUSH_GPU_ONLY (1u << 25)
#define DMA_WIDE (1u << 27)
#define DMA_PLAIN (DMA_ORDERED | DMA_PITCH)

enum header_form {
	INCREMENTING = 1,
	NON_INCREMENTING = 3,
	IMMEDIATE = 4,
	INCREMENT_ONCE = 5,
	END_SEGMENT = 7,
};

struct queue {
	struct model_channel *channel;
	uint64_t ring_va;
	uint32_t put;
	uint64_t segment_va; /* the first word that is not submitted */
	uint64_t word_va;
	uint64_t fence_value;
	uint64_t *fence;
};

struct rig {
	struct model *model;
	const struct model_spec *spec;
	uint8_t *mapped;
	struct model_memory *spare;
	uint64_t *host; /* RIG_HOST_BYTES of zeros */
	struct queue queues[2];
	struct queue *queue; /* where commands go */
	uint32_t launches;
};

extern struct rig rig;

/* Replaces the rig with a fresh one, whose channels have both classes bound. */
void rig_restart(uint64_t seed);
void rig_restart_with(uint32_t sm_count, uint32_t threads, uint64_t seed);
void rig_restart_on(const struct model_spec *spec);
void rig_restart_as(const struct model_config *config);
int rig_setup(void **state);
int rig_teardown(void **state);
#define rig_test(function) cmocka_unit_test_setup_teardown(function, rig_setup, rig_teardown)

void *vram(uint64_t va);
uint32_t vram_word(uint64_t va);
void set_vram_word(uint64_t va, uint32_t value);
/* Allocate or pin, and map. They return the first error, and then leave nothing behind. */
int map_new_vram(uint64_t va, uint64_t size_bytes, uint64_t page_bytes, void **cpu_out);
int map_host(void *cpu, uint64_t size_bytes);
void map_spare(uint64_t size_bytes);
void unmap_spare(enum model_tlb_action action);

static inline uint64_t va_of(const void *host)
{
	return (uintptr_t)host;
}

static inline uint64_t peek(const uint64_t *word)
{
	return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

static inline void poke(uint64_t *word, uint64_t value)
{
	__atomic_store_n(word, value, __ATOMIC_RELEASE);
}

static inline uint32_t header(enum header_form form, uint32_t subchannel, uint32_t address,
			      uint32_t count)
{
	return (uint32_t)form << 29 | count << 16 | subchannel << 13 | address / 4;
}

static inline uint64_t ring_entry(uint64_t va, uint64_t words)
{
	return va | words << 42;
}

#define HIGH_LOW(value) upper_32_bits(value), lower_32_bits(value)
#define LOW_HIGH(value) lower_32_bits(value), upper_32_bits(value)
#define WORD_COUNT(...) (sizeof((uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))
#define push(...) push_words((uint32_t[]){ __VA_ARGS__ }, WORD_COUNT(__VA_ARGS__))
#define methods(subchannel, address, ...) \
	push(header(INCREMENTING, subchannel, address, WORD_COUNT(__VA_ARGS__)), __VA_ARGS__)

void use_queue(uint32_t index);
/* Gives the queue a channel with no class bound. */
void new_channel(enum model_channel_kind kind);
void push_words(const uint32_t *words, size_t count);
void push_semaphore(uint64_t va, uint64_t payload, uint32_t operation);
void push_membar(uint32_t type);
void push_copy(uint64_t target_va, uint64_t source_va, uint32_t length, uint32_t launch);
void submit_entry(uint64_t entry);
void submit(void);
/* Submits, and waits until the channel is idle. */
void finish(void);

/* Fails the test on a fault, or after many seconds. */
void wait_until_at_least(const uint64_t *word, uint64_t value);
/* Lets the model make many rounds, so that whatever can happen does. It uses the other queue. */
void settle(void);
/* Submits, and waits for a fault of that kind whose sentence contains @words. */
void expect_fault(enum model_fault_kind kind, const char *words);
void assert_contains(const char *text, const char *words);

int run_backend_tests(void);
int run_chain_tests(void);
int run_class_tests(void);
int run_cluster_tests(void);
int run_coherence_tests(void);
int run_copy_tests(void);
int run_descriptor_tests(void);
int run_graphics_tests(void);
int run_host_tests(void);
int run_latch_tests(void);
int run_launch_tests(void);
int run_memory_tests(void);
int run_kernel_error_tests(void);
int run_qmd_version_tests(void);
int run_spec_tests(void);
int run_texture_tests(void);
int run_thread_tests(void);
int run_upload_tests(void);
int run_wait_tests(void);

#endif

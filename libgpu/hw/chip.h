/* SPDX-License-Identifier: MIT */
/*
 * Everything that differs between chips. Each family has a file of tables, such as hopper.c, and
 * common code reads the table instead of testing a chip's id or SM version.
 */
#ifndef LIBGPU_HW_CHIP_H
#define LIBGPU_HW_CHIP_H

#include <stdbool.h>
#include <stdint.h>

#include "hw/launch.h"
#include "util/macros.h"

#define WARP_THREADS 32
#define TPC_MASK_WORDS 2
#define CHIP_PCI_DEVICE_IDS 128

struct builtin_code;
struct hw_tensor;
struct sass_opcodes;
struct texture_format;

/* Peak values, which the kernel drivers' open interfaces do not report. */
struct chip_speeds {
	uint32_t sm_clock_khz;
	uint32_t memory_clock_khz;
	uint32_t memory_bus_bits;
};

struct chip_product {
	uint16_t pci_device_id;
	const char *name;
	const struct chip_speeds *speeds; /* NULL for those of the chip's first product */
};

/* Indices of copy engines, where they were measured. All zero elsewhere. */
struct chip_copy_engines {
	uint32_t compute; /* shares the compute engine's run list */
	uint32_t first_async; /* this one and those after it have their own */
	uint32_t copy;
	uint32_t upload;
};

/* In texels. gpu.h describes each, among the attributes of a device. */
struct chip_texture_limits {
	uint32_t width;
	uint32_t height;
	uint32_t side;
	uint32_t side_3d;
	uint32_t layers;
	uint32_t linear_texels;
	uint32_t pitched_height;
	uint32_t pitch_bytes;
};

/* How far libgpu is proven on a chip. Each step includes those before it. */
enum chip_proof {
	CHIP_PROOF_MODEL, /* written from public sources, and tested on the model */
	CHIP_PROOF_RECORDED, /* compared with the bytes that a card of its kind has run */
	CHIP_PROOF_CARD,
};

struct chip {
	uint32_t id; /* architecture | implementation */
	const char *name;
	const char *family;
	const char *known_as; /* its best-known products, for messages */
	uint16_t first_pci_device_id; /* of CHIP_PCI_DEVICE_IDS */
	const struct chip_product *products; /* the common ones; ends with a NULL name */
	enum chip_proof proof;

	uint32_t usermode_class;
	uint32_t channel_class;
	uint32_t compute_class;
	uint32_t copy_class;
	struct chip_copy_engines copy_engines;
	bool has_bar1_doorbell; /* otherwise it is only in BAR0 */
	bool has_64_bit_copy_release;
	uint64_t semaphore_va_limit; /* for every acquire, release, write and timestamp of push.h */

	uint32_t sms_per_tpc;
	uint32_t cores_per_sm;
	uint32_t fp64_cores_per_sm;
	uint32_t tensor_cores_per_sm;
	uint32_t rt_cores_per_sm;
	uint32_t warps_per_sm;
	uint32_t blocks_per_sm;
	uint32_t barriers_per_sm; /* before Hopper, CUDA's occupancy knows no limit */
	uint32_t registers_per_sm;
	uint32_t l1_bytes_per_sm;
	uint32_t shared_bytes_per_sm;
	uint32_t shared_unit_bytes; /* a block's shared memory is rounded up to this */
	uint32_t reserved_shared_bytes; /* in each block */
	uint32_t stack_top; /* in the 16 MiB local window; the bytes above it are reserved */

	uint32_t max_threads_per_block;
	uint32_t max_block[3];
	uint32_t max_grid[3];
	uint32_t max_local_bytes;
	uint32_t max_param_bytes;
	struct chip_texture_limits texture_limits;
	bool has_narrow_gobs; /* see enum gob_order */

	uint32_t max_cluster_blocks; /* zero without clusters */
	uint32_t clustered_blocks_per_sm;
	uint64_t lone_tpc_mask[TPC_MASK_WORDS]; /* TPCs that the scheduler treats as a GPC each */
	bool has_cooperative_launch;
	bool has_gangs; /* it starts a cooperative grid only when all of that fits */
	void (*encode_tensor_map)(void *out, const struct hw_tensor *tensor); /* NULL without TMA */

	uint32_t sm_version; /* 90 for sm_90 */
	uint32_t oldest_sm_version; /* of the cubins that it runs */
	uint32_t sass_version; /* as the descriptor encodes it */
	bool cubin_omits_reserved_shared; /* from the size of its .nv.shared sections */
	const struct sass_opcodes *opcodes;
	const void *prologue; /* of LAUNCH_PROLOGUE_BYTES; NULL if launches do not hand over */
	const struct builtin_code *builtins;
	const struct qmd_format *qmd;
	const struct bank0_format *bank0;
	const struct texture_format *texture;
};

extern const struct chip chip_gh100, chip_ga100;
extern const struct chip chip_ga102, chip_ga103, chip_ga104, chip_ga106, chip_ga107;
extern const struct chip chip_ad102, chip_ad103, chip_ad104, chip_ad106, chip_ad107;
extern const struct chip chip_gb202, chip_gb203, chip_gb205, chip_gb206, chip_gb207;

/* The supported chips, ending with NULL. Tools use the first when a file names no chip. */
extern const struct chip *const chips[];

/* Fails with -ENOTSUP, naming the chip and the product, if the chip has no table. */
int chip_find(uint32_t id, const char *product, const struct chip **chip_out);
/* A chip of exactly this SM version, or NULL. */
const struct chip *chip_find_by_sm(uint32_t sm_version);
/* NULL if no supported chip has this PCI device id. */
const struct chip *chip_find_by_pci_id(uint16_t pci_device_id);
/* NULL if the chip's table does not list the product. */
const struct chip_product *chip_find_product(const struct chip *chip, uint16_t pci_device_id);
const struct chip_speeds *chip_speeds(const struct chip *chip, uint16_t pci_device_id);
const char *chip_proof_text(const struct chip *chip);

/* Whether to send what has run only on another family: priorities, clusters and tensor maps. */
static inline bool context_may_extrapolate(const struct hw_context *context)
{
	return !context->is_careful || context->chip->proof == CHIP_PROOF_CARD;
}

/* Code for Tegra's sm_87 and sm_88 runs on no card. */
static inline bool chip_runs_cubin(const struct chip *chip, uint32_t sm_version)
{
	return sm_version >= chip->oldest_sm_version && sm_version <= chip->sm_version &&
	       sm_version != 87 && sm_version != 88;
}

/* How many warps of a kernel fit in one SM's registers. */
uint32_t chip_warps_by_registers(const struct chip *chip, uint32_t registers_per_thread);

/* The smallest shared-memory split that holds @bytes, or else the largest split. */
static inline uint32_t chip_shared_split_bytes(const struct chip *chip, uint64_t bytes)
{
	/* A chip offers these up to its shared_bytes_per_sm. Any other size hangs a launch. */
	static const uint8_t splits_kib[] = { 8, 16, 32, 64, 100, 132, 164, 196, 228 };
	const uint8_t *kib = splits_kib;

	while (*kib * KIB < min_u64(bytes, chip->shared_bytes_per_sm))
		kib++;
	return *kib * KIB;
}

/* What a block is given, with the reserved part. */
static inline uint32_t launch_shared_bytes(const struct hw_launch *launch)
{
	return align_up(launch->kernel->shared_bytes + launch->dynamic_shared_bytes,
			launch->kernel->context->chip->shared_unit_bytes);
}

/* The size of the local memory pool: for each thread with this stack, and for each TPC. */
uint32_t chip_local_bytes_per_thread(const struct chip *chip, uint32_t stack_bytes);
uint64_t chip_local_bytes_per_tpc(const struct chip *chip, uint32_t bytes_per_thread);

#endif

// SPDX-License-Identifier: MIT
/* Measured on an H100: the required values and the units. Assumed: other chips are alike. */
#include "model/engines/qmd.h"

#include <inttypes.h>
#include <string.h>

#include "model/engines/fault.h"
#include "model/engines/qmd_layout.h"
#include "model/engines/util.h"

#define BANK_ALIGN_BYTES 64 /* Mesa keeps to it, and later versions can say no other */
#define BANK_MAX_BYTES 65536
#define BANK_PREFETCH_UNDEFINED 3
#define SHARED_UNIT 128
#define SHARED_CONFIG_UNIT_KIB 4

/* Of every chip. Documented: how registers are shared out, in CUDA's cuda_occupancy.h. */
#define MAX_GRID_X INT32_MAX
#define MAX_GRID_Y_Z UINT16_MAX
#define MAX_BLOCK_Z 64
#define MAX_REGISTERS 255
#define REGISTER_UNIT 8
#define SM_PARTITIONS 4

enum grid_type {
	TYPE_PLAIN = 2,
	TYPE_CLUSTERS = 3,
	TYPE_COOPERATIVE = 4,
	TYPE_COOPERATIVE_CLUSTERS = 5,
};

enum release_structure {
	RELEASE_FOUR_WORDS = 0,
	RELEASE_ONE_WORD = 1,
	RELEASE_TWO_WORDS = 2,
};

enum dependent_action {
	DEPENDENT_SCHEDULE = 1,
	DEPENDENT_INVALIDATE_COPY_SCHEDULE = 3,
};

enum end_barrier {
	END_BARRIER_SYSTEM = 1,
	END_BARRIER_UNDEFINED = 2,
};

enum invalidation {
	INVALIDATE_TEXTURE_HEADERS = FLAG(0),
	INVALIDATE_SAMPLERS = FLAG(1),
	INVALIDATE_TEXTURE_DATA = FLAG(2),
	INVALIDATE_SHADER_DATA = FLAG(3),
	INVALIDATE_INSTRUCTIONS = FLAG(4),
	INVALIDATE_CONSTANTS = FLAG(5),
};

struct decoder {
	const struct model_spec *spec;
	const struct qmd_layout *layout;
	uint32_t words[QMD_WORDS];
	struct model_fault *fault;
};

/* Reads a field and clears it, so that what remains is what the model does not implement. */
static uint64_t take(struct decoder *decoder, struct qmd_field field)
{
	uint64_t value = 0;

	for (uint32_t done = 0; done < field.width;) {
		uint32_t *word = &decoder->words[(field.low + done) / 32];
		uint32_t low = (field.low + done) % 32;
		uint32_t width = smaller(field.width - done, 32 - low);
		uint32_t mask = FIELD(low + width - 1, low);

		value |= (uint64_t)field_get(*word, mask) << done;
		*word &= ~mask;
		done += width;
	}
	return value << field.shift;
}

static uint64_t take_at(struct decoder *decoder, struct qmd_field field, uint32_t index)
{
	field.low += index * field.stride;
	return take(decoder, field);
}

static bool require(struct decoder *decoder, struct qmd_field field, const char *name,
		    uint32_t wanted)
{
	uint32_t value = take(decoder, field);

	return !field.width || value == wanted ||
	       raise_fault(decoder->fault, MODEL_FAULT_DESCRIPTOR,
			   "the %s is 0x%x, and only 0x%x is implemented", name, value, wanted);
}

static bool decode_identity(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;

	qmd->group = take(decoder, layout->group);
	return require(decoder, layout->major_version, "major version",
		       decoder->spec->qmd_version) &&
	       require(decoder, layout->sass_version, "SASS version",
		       decoder->spec->sass_version) &&
	       require(decoder, layout->no_call_limit, "call limit", 1) &&
	       require(decoder, layout->global_caching, "global caching", 1);
}

static bool decode_block(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;
	uint32_t *block = qmd->launch.block;
	uint64_t threads = 1;

	for (uint32_t axis = 0; axis < COUNT_OF(qmd->launch.block); axis++) {
		block[axis] = take(decoder, layout->block[axis]);
		threads *= block[axis];
	}
	if (!threads || threads > SASS_MAX_BLOCK_THREADS || block[2] > MAX_BLOCK_Z)
		return raise_fault(decoder->fault, MODEL_FAULT_LAUNCH_LIMIT,
				   "a block of %u x %u x %u threads", block[0], block[1], block[2]);
	qmd->warps_per_block = round_up_to(threads, SASS_WARP_THREADS) / SASS_WARP_THREADS;
	return true;
}

static bool decode_cluster(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;
	bool has_mask = take(decoder, layout->tpc_mask_valid);
	uint64_t mask = take(decoder, layout->lone_tpc_mask) * has_mask;
	uint32_t *cluster = qmd->cluster, blocks = 1;

	/* Assumed: a hint. */
	take(decoder, layout->cluster_distribution);
	for (uint32_t axis = 0; axis < COUNT_OF(qmd->cluster); axis++) {
		cluster[axis] = take(decoder, layout->cluster[axis]);
		blocks *= cluster[axis];
	}
	qmd->launch.cluster_blocks = blocks;
	if (!blocks || blocks > SASS_MAX_CLUSTER_BLOCKS)
		return raise_fault(decoder->fault, MODEL_FAULT_LAUNCH_LIMIT,
				   "clusters of %u x %u x %u blocks", cluster[0], cluster[1],
				   cluster[2]);
	/* Measured: CUDA sets these bits. Assumed: they are required. */
	return blocks <= MODEL_SMS_PER_TPC || mask == (1ull << layout->lone_tpc_mask.width) - 1 ||
	       raise_fault(decoder->fault, MODEL_FAULT_DESCRIPTOR,
			   "clusters of %u blocks, and the TPC mask allows lone TPCs", blocks);
}

static bool decode_type(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;
	uint32_t type = layout->type.width ? take(decoder, layout->type) : TYPE_PLAIN;

	if (type < TYPE_PLAIN || type > TYPE_COOPERATIVE_CLUSTERS)
		return raise_fault(decoder->fault, MODEL_FAULT_DESCRIPTOR,
				   "type %u is not implemented", type);
	qmd->is_cooperative = type == TYPE_COOPERATIVE || type == TYPE_COOPERATIVE_CLUSTERS;
	qmd->cluster[0] = qmd->cluster[1] = qmd->cluster[2] = 1;
	return type == TYPE_PLAIN || type == TYPE_COOPERATIVE || decode_cluster(decoder, qmd);
}

/* Measured: the sizes count clusters, and a cooperative launch is a grid of one gang. */
static bool decode_grid(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;
	uint64_t size[COUNT_OF(qmd->launch.grid)];

	for (uint32_t axis = 0; axis < COUNT_OF(size); axis++) {
		size[axis] = take(decoder, layout->grid[axis]);
		if (qmd->is_cooperative && size[axis] != 1)
			return raise_fault(
				decoder->fault, MODEL_FAULT_DESCRIPTOR,
				"a cooperative launch whose outer grid is not 1 x 1 x 1");
		if (qmd->is_cooperative)
			size[axis] = take(decoder, layout->gang[axis]);
		size[axis] *= qmd->cluster[axis];
		qmd->launch.grid[axis] = size[axis];
	}
	if (!size[0] || !size[1] || !size[2] || size[0] > MAX_GRID_X || size[1] > MAX_GRID_Y_Z ||
	    size[2] > MAX_GRID_Y_Z)
		return raise_fault(decoder->fault, MODEL_FAULT_LAUNCH_LIMIT,
				   "a grid of %" PRIu64 " x %" PRIu64 " x %" PRIu64 " blocks",
				   size[0], size[1], size[2]);
	qmd->cluster_count = size[0] * size[1] * size[2] / sass_cluster_size(&qmd->launch);
	return true;
}

static bool decode_program(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;
	struct sass_launch *launch = &qmd->launch;
	uint32_t sm_registers = decoder->spec->sm.registers;
	uint32_t partition_registers = sm_registers / SM_PARTITIONS;
	uint32_t warp_registers;

	launch->program_va = take(decoder, layout->program);
	launch->register_count = take(decoder, layout->registers);
	launch->barrier_count = take(decoder, layout->barriers);
	launch->local_bytes = take(decoder, layout->local_high_bytes);
	qmd->code_prefetch_va =
		take(decoder, layout->prefetch_lower) | take(decoder, layout->prefetch_upper);
	qmd->code_prefetch_bytes = take(decoder, layout->prefetch_bytes);
	take(decoder, layout->prefetch_late);
	warp_registers = round_up_to(launch->register_count, REGISTER_UNIT) * SASS_WARP_THREADS;

	if (launch->program_va % SASS_PROGRAM_ALIGN_BYTES)
		return raise_fault(decoder->fault, MODEL_FAULT_DESCRIPTOR,
				   "the program at 0x%" PRIx64 " is not aligned to %u bytes",
				   launch->program_va, SASS_PROGRAM_ALIGN_BYTES);
	/* Each partition of an SM has its share of the registers, for whole warps. */
	if (!launch->register_count || launch->register_count > MAX_REGISTERS ||
	    round_up_to(qmd->warps_per_block, SM_PARTITIONS) * warp_registers > sm_registers)
		return raise_fault(decoder->fault, MODEL_FAULT_LAUNCH_LIMIT,
				   "%u warps with %u registers a thread", qmd->warps_per_block,
				   launch->register_count);
	if (launch->barrier_count > SASS_MAX_BARRIERS)
		return raise_fault(decoder->fault, MODEL_FAULT_LAUNCH_LIMIT, "%u barriers",
				   launch->barrier_count);
	/* Each warp is also charged a share of its partition's unusable remainder. */
	qmd->registers_per_block = qmd->warps_per_block *
				   (partition_registers / (partition_registers / warp_registers));
	return true;
}

static bool take_shared_config(struct decoder *decoder, struct qmd_field field, const char *name,
			       uint32_t *bytes_out)
{
	const uint32_t *sizes_kib = decoder->spec->sm.shared_configs_kib;
	uint32_t code = take(decoder, field);

	for (uint32_t i = 0; i < MODEL_MAX_SHARED_CONFIGS && sizes_kib[i]; i++) {
		if (code == sizes_kib[i] / SHARED_CONFIG_UNIT_KIB + 1) {
			*bytes_out = sizes_kib[i] << 10;
			return true;
		}
	}
	return raise_fault(decoder->fault, MODEL_FAULT_SHARED_CONFIG,
			   "the %s, %u, is no size that an SM offers on a %s", name, code,
			   decoder->spec->name);
}

static bool decode_shared(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;
	uint32_t bytes = take(decoder, layout->shared_bytes);
	uint32_t min, target, max;

	if (!take_shared_config(decoder, layout->shared_min, "minimum", &min) ||
	    !take_shared_config(decoder, layout->shared_target, "target", &target) ||
	    !take_shared_config(decoder, layout->shared_max, "maximum", &max))
		return false;
	if (bytes % SHARED_UNIT)
		return raise_fault(decoder->fault, MODEL_FAULT_SHARED_CONFIG,
				   "%u bytes are no multiple of %u", bytes, SHARED_UNIT);
	/* Assumed: the SM does not go beyond the target by itself. */
	if (min > target || target > max || bytes > target)
		return raise_fault(decoder->fault, MODEL_FAULT_SHARED_CONFIG,
				   "%u bytes, with minimum %u, target %u and maximum %u", bytes,
				   min, target, max);
	qmd->launch.shared_bytes = bytes;
	/*
	 * Measured: CUDA raises the minimum to the target. Assumed: a cooperative grid is
	 * guaranteed only the minimum.
	 */
	qmd->sm_shared_bytes = qmd->is_cooperative ? min : max;
	return true;
}

static bool decode_banks(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;

	take(decoder, layout->bank_prefetch_limit);
	for (uint32_t i = 0; i < QMD_BANKS; i++) {
		struct qmd_bank *bank = &qmd->banks[i];
		uint32_t prefetch = take_at(decoder, layout->bank_prefetch, i);

		if (prefetch == BANK_PREFETCH_UNDEFINED)
			return raise_fault(decoder->fault, MODEL_FAULT_DESCRIPTOR,
					   "prefetch type %u of constant bank %u is not defined",
					   prefetch, i);
		bank->prefetch = prefetch;
		bank->va = take_at(decoder, layout->bank_address, i);
		bank->size_bytes = take_at(decoder, layout->bank_bytes, i);
		bank->invalidate = take_at(decoder, layout->bank_invalidate, i);
		if (!take_at(decoder, layout->bank_valid, i))
			bank->size_bytes = 0;
		if (bank->size_bytes && bank->va % BANK_ALIGN_BYTES)
			return raise_fault(decoder->fault, MODEL_FAULT_DESCRIPTOR,
					   "constant bank %u, at 0x%" PRIx64
					   ", is not aligned to %u bytes",
					   i, bank->va, BANK_ALIGN_BYTES);
		if (bank->size_bytes > BANK_MAX_BYTES)
			return raise_fault(decoder->fault, MODEL_FAULT_LAUNCH_LIMIT,
					   "%u bytes in constant bank %u", bank->size_bytes, i);
	}
	return true;
}

static bool decode_releases(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;

	for (uint32_t i = 0; i < QMD_RELEASES; i++) {
		const struct qmd_release_fields *fields = &layout->releases[i];
		struct qmd_release *release = &qmd->releases[i];
		struct semaphore *semaphore = &release->semaphore;
		uint32_t structure = take(decoder, fields->structure);

		release->enabled = take(decoder, fields->enable);
		release->system_barrier = take(decoder, fields->system_barrier);
		semaphore->va = take(decoder, fields->address);
		semaphore->payload = take(decoder, fields->payload);
		semaphore->is_64_bit = take(decoder, fields->is_64_bit);
		semaphore->has_timestamp = structure == RELEASE_FOUR_WORDS;
		/* It is not known what becomes of the upper word, so it must be zero. */
		if (layout->widens_payload && structure == RELEASE_TWO_WORDS &&
		    semaphore->payload <= UINT32_MAX)
			semaphore->is_64_bit = true;
		/* Assumed: without a timestamp, the structure must be just the payload. */
		if (release->enabled && !semaphore->has_timestamp &&
		    structure != (semaphore->is_64_bit ? RELEASE_TWO_WORDS : RELEASE_ONE_WORD))
			return raise_fault(
				decoder->fault, MODEL_FAULT_DESCRIPTOR,
				"structure size %u of release %u does not suit its payload",
				structure, i);
	}
	return true;
}

static bool decode_dependents(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;
	uint32_t count = layout->dependent_address.stride ? QMD_DEPENDENTS : 1;

	for (uint32_t i = 0; i < count; i++) {
		struct qmd_dependent *dependent = &qmd->dependents[i];
		uint32_t action = take_at(decoder, layout->dependent_action, i);

		dependent->enabled = take_at(decoder, layout->dependent_enable, i);
		dependent->invalidate = action == DEPENDENT_INVALIDATE_COPY_SCHEDULE;
		dependent->prefetch = take_at(decoder, layout->dependent_prefetch, i);
		dependent->va = take_at(decoder, layout->dependent_address, i);
		if (dependent->enabled && !dependent->invalidate && action != DEPENDENT_SCHEDULE)
			return raise_fault(decoder->fault, MODEL_FAULT_DESCRIPTOR,
					   "action %u of dependent QMD %u is not implemented",
					   action, i);
	}
	return true;
}

static void decode_latches(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;
	bool shader_data = take(decoder, layout->acquire_shader_data);
	bool texture_data = take(decoder, layout->acquire_texture_data);

	qmd->arrives_at.is_valid = take(decoder, layout->arrive_valid);
	qmd->arrives_at.id = take(decoder, layout->arrive_id);
	qmd->waits_on.is_valid = take(decoder, layout->wait_valid);
	qmd->waits_on.id = take(decoder, layout->wait_id);
	qmd->pre_exit_by_program = take(decoder, layout->pre_exit_by_program);
	qmd->pre_exit_at_last_block = take(decoder, layout->pre_exit_at_last_block);
	/* Measured: CUDA sets all three or none. Assumed: fewer invalidate nothing. */
	qmd->acquire_invalidates_data = qmd->waits_on.is_valid && shader_data && texture_data;
}

static bool decode_coherence(struct decoder *decoder, struct qmd *qmd)
{
	const struct qmd_layout *layout = decoder->layout;
	uint32_t caches = take(decoder, layout->invalidations);
	uint32_t barrier = take(decoder, layout->end_barrier);

	/* Assumed: it changes only how soon the barrier ends. */
	take(decoder, layout->task_chasing);
	/*
	 * Measured: both bits give fresh data, and neither gives stale. Assumed: one bit is not
	 * enough.
	 */
	qmd->invalidate_data = caches & INVALIDATE_TEXTURE_DATA && caches & INVALIDATE_SHADER_DATA;
	qmd->invalidate_instructions = caches & INVALIDATE_INSTRUCTIONS;
	qmd->invalidate_constants = caches & INVALIDATE_CONSTANTS;
	qmd->invalidate_headers = caches & INVALIDATE_TEXTURE_HEADERS;
	qmd->invalidate_samplers = caches & INVALIDATE_SAMPLERS;
	qmd->sampler_follows_header = take(decoder, layout->sampler_index);
	qmd->auto_invalidates = layout->auto_invalidates;
	qmd->system_barrier = barrier == END_BARRIER_SYSTEM;
	return barrier != END_BARRIER_UNDEFINED ||
	       raise_fault(decoder->fault, MODEL_FAULT_DESCRIPTOR,
			   "memory barrier type %u is not defined", barrier);
}

static const char *name_of_bit(const struct qmd_layout *layout, uint32_t bit)
{
	for (uint32_t i = 0; i < COUNT_OF(layout->unimplemented); i++) {
		const struct qmd_named_field *named = &layout->unimplemented[i];

		if (bit - named->field.low < named->field.width)
			return named->name;
	}
	return "field";
}

static bool check_nothing_remains(struct decoder *decoder)
{
	for (uint32_t i = 0; i < QMD_WORDS; i++) {
		uint32_t bit;

		if (!decoder->words[i])
			continue;
		bit = i * 32 + __builtin_ctz(decoder->words[i]);
		return raise_fault(decoder->fault, MODEL_FAULT_DESCRIPTOR,
				   "bit %u belongs to an unimplemented %s", bit,
				   name_of_bit(decoder->layout, bit));
	}
	return true;
}

uint32_t model_qmd_bytes(const struct model_spec *spec)
{
	return model_qmd_layout(spec)->size_bytes;
}

bool model_qmd_decode(const struct model_spec *spec, const uint32_t words[QMD_WORDS],
		      struct qmd *qmd_out, struct model_fault *fault)
{
	struct decoder decoder = { .spec = spec, .layout = model_qmd_layout(spec), .fault = fault };

	memcpy(decoder.words, words, decoder.layout->size_bytes);
	memset(qmd_out, 0, sizeof(*qmd_out));
	decode_latches(&decoder, qmd_out);
	return decode_identity(&decoder, qmd_out) && decode_type(&decoder, qmd_out) &&
	       decode_grid(&decoder, qmd_out) && decode_block(&decoder, qmd_out) &&
	       decode_program(&decoder, qmd_out) && decode_shared(&decoder, qmd_out) &&
	       decode_banks(&decoder, qmd_out) && decode_releases(&decoder, qmd_out) &&
	       decode_dependents(&decoder, qmd_out) && decode_coherence(&decoder, qmd_out) &&
	       check_nothing_remains(&decoder);
}

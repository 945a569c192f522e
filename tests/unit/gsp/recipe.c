// SPDX-License-Identifier: MIT
#include "unit/gsp/recipe.h"

#define PDE 0x12
#define PTE 0x01
#define PTE_PRIVILEGED 0x10
#define PTE_READ_ONLY 0x20
#define SUBCONTEXT_HEADERS_BYTES (64 * PAGE)

struct request {
	uint32_t size_bytes;
	uint32_t handle;
	uint32_t parent; /* or the object of a control */
	uint8_t params[560];
};

static const struct {
	uint32_t class_or_command;
	bool is_control;
	uint32_t parent;
	uint32_t size_bytes;
	uint32_t words[5];
} steps[] = {
	[STEP_CLIENT] = { 0, false, 0, 120, { CLIENT } },
	[STEP_DEVICE] = { 0x80, false, CLIENT, 56, { 0, CLIENT } },
	[STEP_SUBDEVICE] = { 0x2080, false, STEP_DEVICE, 4 },
	[STEP_GOLDEN_SPACE] = { 0x90f1, false, STEP_DEVICE, 48 },
	[STEP_GOLDEN_TABLES] = { 0x90f10106, true, STEP_GOLDEN_SPACE, 184 },
	[STEP_GOLDEN_CHANNEL] = { 0xc86f, false, STEP_DEVICE, 368 },
	[STEP_GOLDEN_PROMOTE] = { 0x2080012b,
				  true,
				  STEP_SUBDEVICE,
				  560,
				  { 1, 0, 0, CLIENT, STEP_GOLDEN_CHANNEL } },
	[STEP_GOLDEN_OBJECT] = { 0xcb97, false, STEP_GOLDEN_CHANNEL },
	[STEP_SPACE] = { 0x90f1, false, STEP_DEVICE, 48, { 0, 8 } },
	[STEP_DIRECTORY] = { 0x801813, true, STEP_DEVICE, 32, { VRAM_ROOT, 0, 2, 0, STEP_SPACE } },
	[STEP_GROUP] = { 0xa06c, false, STEP_DEVICE, 20, { 0, 0, 0, 1 } },
	[STEP_SHARE] = { 0x9067, false, STEP_GROUP, 12, { STEP_SPACE, 1 } },
	[STEP_CHANNEL] = { 0xc86f, false, STEP_GROUP, 368 },
	[STEP_BIND] = { 0xa06f0104, true, STEP_CHANNEL, 4, { 1 } },
	[STEP_INITIALISE] = { 0x2080012b,
			      true,
			      STEP_SUBDEVICE,
			      560,
			      { 1, 0, 0, CLIENT, STEP_CHANNEL } },
	[STEP_COMPUTE] = { 0xcbc0, false, STEP_CHANNEL },
	[STEP_COPY] = { 0xc8b5, false, STEP_CHANNEL, 8, { 1, 9 } },
	[STEP_MAP] = { 0x2080012b, true, STEP_SUBDEVICE, 560, { 1, 0, 0, CLIENT, STEP_CHANNEL } },
	[STEP_SCHEDULE] = { 0xa06c0101, true, STEP_GROUP, 2, { 1 } },
};

static uint32_t buffer_sizes[8][26][2];

void write_vram(uint64_t vram_addr, uint64_t value)
{
	assert_true(chip_vram_write(host.chip, vram_addr, &value, sizeof(value), "a test"));
}

void zero_vram(uint64_t vram_addr, uint64_t size_bytes)
{
	static const uint8_t zeros[PAGE];

	for (uint64_t at = 0; at < size_bytes; at += PAGE)
		assert_true(chip_vram_write(host.chip, vram_addr + at, zeros, PAGE, "a test"));
}

void prepare_vram(void)
{
	zero_vram(VRAM_TABLES, VRAM_BUFFERS_END - VRAM_TABLES);
	write_vram(VRAM_ROOT, (VRAM_TABLES + PAGE) | PDE);
	for (uint64_t table = VRAM_TABLES; table < VRAM_TABLES + 3 * PAGE; table += PAGE)
		write_vram(table, (table + PAGE) | PDE);
	write_vram(VRAM_TABLES + 3 * PAGE + 8 * (BUFFERS_VA >> 29), VRAM_PD0 | PDE);
	write_vram(VRAM_PD0, VRAM_BUFFERS | PTE | PTE_PRIVILEGED);
	write_vram(VRAM_PD0 + 16, VRAM_BUFFERS | PTE);
	write_vram(VRAM_PD0 + 32, VRAM_BUFFERS | PTE | PTE_READ_ONLY);
	assert_int_equal(control(INTERNAL_CLIENT, INTERNAL_SUBDEVICE, 0x20800a32, buffer_sizes,
				 sizeof(buffer_sizes)),
			 0);
}

static void fill_tables(uint8_t *params)
{
	put64(params, 8, 0x20000000);
	put64(params, 16, 0x100000000);
	put64(params, 24, 0x11fffffff);
	put32(params, 32, 4);
	for (size_t level = 0; level < 4; level++) {
		put64(params, 40 + 24 * level, VRAM_TABLES + level * PAGE);
		put64(params, 48 + 24 * level, level ? PAGE : 16);
		put32(params, 56 + 24 * level, 1);
		params[60 + 24 * level] = 56 - 9 * level;
	}
}

static void fill_memory(uint8_t *descriptor, uint64_t address, uint64_t size_bytes, uint32_t place)
{
	put64(descriptor, 0, address);
	put64(descriptor, 8, size_bytes);
	put32(descriptor, 16, place);
}

static void fill_channel(uint8_t *params, bool is_golden)
{
	uint64_t instance = is_golden ? VRAM_GOLDEN_CHANNEL : VRAM_CHANNEL;
	uint32_t id = is_golden ? 1 : CHANNEL_ID;

	put64(params, 8, is_golden ? 0 : RING_VA);
	put32(params, 16, 512);
	put32(params, 20, id % 8 << 8 | id / 8 << 12 | FLAG(21) | (is_golden ? FLAG(5) : FLAG(7)));
	put32(params, 24, is_golden ? 0 : STEP_SHARE);
	put32(params, 28, is_golden ? STEP_GOLDEN_SPACE : 0);
	put32(params, 128, 1);
	fill_memory(params + 144, instance, PAGE, 2);
	fill_memory(params + 168, instance + PAGE, 0x200, 2);
	fill_memory(params + 192, instance, 0x200, 2);
	fill_memory(params + 216, DMA_BASE + AT_METHODS, 0x5000, 1);
	put32(params, 244, is_golden ? 0x15 : 0x14);
}

static void add_buffer(uint8_t *params, uint16_t id, uint64_t vram_addr, bool initialises,
		       bool maps)
{
	static const uint8_t indexes[] = { 0,	 0, 0x10, 0x11, 0x12, 0x13,
					   0x14, 0, 0,	  0x17, 0x18, 0x18 };
	uint64_t size_bytes = buffer_sizes[0][indexes[id]][0];
	uint32_t count = get32(params, 40);
	uint8_t *entry = params + 48 + 32 * count;

	put32(params, 40, count + 1);
	put32(entry, 28, id | initialises << 16 | !maps << 24);
	if (maps)
		put64(entry, 8,
		      BUFFERS_VA + vram_addr - VRAM_BUFFERS + (id >= 10 ? TO_READ_ONLY : 0));
	if (initialises) {
		put64(entry, 0, vram_addr);
		put64(entry, 16,
		      id ? size_bytes : round_up_to(size_bytes, PAGE) + SUBCONTEXT_HEADERS_BYTES);
		put32(entry, 24, 4);
	}
}

static void fill_golden_buffers(uint8_t *params)
{
	add_buffer(params, 0, 0x400000, true, true);
	add_buffer(params, 2, 0x460000, true, true);
	add_buffer(params, 3, 0x470000, false, true);
	add_buffer(params, 4, 0x4e0000, false, true);
	add_buffer(params, 5, 0x480000, false, true);
	add_buffer(params, 6, 0x500000, false, true);
	add_buffer(params, 9, 0x510000, true, true);
	add_buffer(params, 10, 0x520000, true, false);
	add_buffer(params, 11, 0x530000, true, true);
}

static void fill(enum step step, uint8_t *params)
{
	memcpy(params, steps[step].words, sizeof(steps[step].words));
	if (step == STEP_GOLDEN_TABLES)
		fill_tables(params);
	if (step == STEP_GOLDEN_CHANNEL || step == STEP_CHANNEL)
		fill_channel(params, step == STEP_GOLDEN_CHANNEL);
	if (step == STEP_GOLDEN_PROMOTE)
		fill_golden_buffers(params);
	if (step == STEP_INITIALISE || step == STEP_MAP) {
		add_buffer(params, 0, VRAM_MAIN, step == STEP_INITIALISE, step == STEP_MAP);
		add_buffer(params, 2, 0x5e0000, step == STEP_INITIALISE, step == STEP_MAP);
	}
	if (step == STEP_MAP)
		add_buffer(params, 10, 0x520000, false, true);
}

static uint32_t run_step(enum step step, const struct flaw *flaw)
{
	struct request request = { steps[step].size_bytes, step == STEP_CLIENT ? 0 : step,
				   steps[step].parent };
	uint32_t what = steps[step].class_or_command;

	if (step == STEP_GOLDEN_FREE)
		return free_object(CLIENT, STEP_GOLDEN_CHANNEL);
	fill(step, request.params);
	if (flaw && flaw->step == step) {
		size_t at = offsetof(struct request, params) + flaw->at;

		put32(&request, at, get32(&request, at) ^ flaw->flipped);
	}
	if (steps[step].is_control)
		return control(CLIENT, request.parent, what, request.params, request.size_bytes);
	return allocate(CLIENT, request.parent, request.handle, what, request.params,
			request.size_bytes);
}

bool run_steps(enum step first, enum step last, const struct flaw *flaw)
{
	for (enum step step = first; step <= last; step++) {
		if (run_step(step, flaw))
			return false;
	}
	return true;
}

void start(enum step last)
{
	open_and_boot(NULL);
	prepare_vram();
	assert_true(run_steps(STEP_CLIENT, last, NULL));
	expect_no_fault();
}

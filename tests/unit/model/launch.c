// SPDX-License-Identifier: MIT
#include "unit/model/launch.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define LAUNCH_BYTES 2048
#define BANK_OFFSET 512
#define BANK_BYTES 0x240
#define KERNEL_BYTES 4096
#define TEXT_PREFIX ".text."

#define BANK_BLOCK_OFFSET 0x0
#define BANK_GRID_OFFSET 0xc
#define BANK_WINDOWS_OFFSET 0x18
#define BANK_STACK_OFFSET 0x28
#define BANK_POINTERS_OFFSET 0x210
#define STACK_TOP 0xfffdc0

#define INSTRUCTION_BYTES 16
#define PROLOGUE_UNIT 8 /* instructions, which keep the program aligned */
#define NOP 0x7918
#define PREEXIT 0x782d
#define ACQBULK 0x782e
#define NO_SCOREBOARDS 0x000fc00000000000

uint64_t load_kernel(const char *name, uint64_t va)
{
	size_t file_bytes;
	char *file = harness_read_file(harness_cubin_path("model_engines"), &file_bytes);
	const Elf64_Ehdr *elf = (const void *)file;
	const Elf64_Shdr *sections = (const void *)(file + elf->e_shoff);
	uint64_t size_bytes = 0;

	for (uint32_t i = 0; i < elf->e_shnum; i++) {
		const char *section =
			file + sections[elf->e_shstrndx].sh_offset + sections[i].sh_name;

		if (!strncmp(section, TEXT_PREFIX, strlen(TEXT_PREFIX)) &&
		    !strcmp(section + strlen(TEXT_PREFIX), name)) {
			size_bytes = sections[i].sh_size;
			memcpy(vram(va), file + sections[i].sh_offset, size_bytes);
		}
	}
	free(file);
	assert_in_range(size_bytes, 1, KERNEL_BYTES);
	return size_bytes;
}

void set_field(struct launch launch, struct field field, uint64_t value)
{
	uint8_t *bytes = vram(launch.va);

	for (uint32_t bit = field.low; bit <= field.high; bit++, value >>= 1)
		bytes[bit / 8] = (bytes[bit / 8] & ~(1u << bit % 8)) | (value & 1) << bit % 8;
	assert_int_equal(value, 0);
}

void set_shape(struct launch launch, const uint32_t grid[3], const uint32_t block[3])
{
	const struct field grid_fields[] = { QMD_GRID_X, QMD_GRID_Y, QMD_GRID_Z };
	const struct field block_fields[] = { QMD_BLOCK_X, QMD_BLOCK_Y, QMD_BLOCK_Z };

	for (uint32_t axis = 0; axis < ARRAY_SIZE(grid_fields); axis++) {
		set_field(launch, grid_fields[axis], grid[axis]);
		set_field(launch, block_fields[axis], block[axis]);
		set_vram_word(launch.bank_va + BANK_GRID_OFFSET + axis * 4, grid[axis]);
		set_vram_word(launch.bank_va + BANK_BLOCK_OFFSET + axis * 4, block[axis]);
	}
}

void set_size(struct launch launch, uint32_t blocks, uint32_t threads)
{
	set_shape(launch, (uint32_t[]){ blocks, 1, 1 }, (uint32_t[]){ threads, 1, 1 });
}

void set_bank(struct launch launch, uint32_t bank, uint64_t va, uint32_t size_bytes)
{
	set_field(launch, QMD_BANK_VALID(bank), 1);
	set_field(launch, QMD_BANK_INVALIDATE(bank), 1);
	set_field(launch, QMD_BANK_ADDRESS(bank), va / 64);
	set_field(launch, QMD_BANK_SIZE(bank), size_bytes / 16);
}

void set_release(struct launch launch, uint32_t index, uint64_t va, uint64_t payload,
		 enum release_structure structure)
{
	set_field(launch, QMD_RELEASE_ENABLE(index), 1);
	set_field(launch, QMD_RELEASE_STRUCTURE(index), structure);
	set_field(launch, QMD_RELEASE_WIDE(index), structure == TWO_WORDS);
	set_field(launch, QMD_RELEASE_ADDRESS(index), va);
	set_field(launch, QMD_RELEASE_PAYLOAD(index), payload);
}

static void write_bank(struct launch launch, uint64_t out_va, uint64_t in_va, uint32_t n)
{
	const uint64_t windows[] = { SHARED_WINDOW_VA, LOCAL_WINDOW_VA };
	const uint64_t pointers[] = { out_va, in_va };

	memcpy(vram(launch.bank_va + BANK_WINDOWS_OFFSET), windows, sizeof(windows));
	memcpy(vram(launch.bank_va + BANK_POINTERS_OFFSET), pointers, sizeof(pointers));
	set_vram_word(launch.bank_va + BANK_STACK_OFFSET, STACK_TOP);
	set_vram_word(launch.bank_va + BANK_N_OFFSET, n);
	set_bank(launch, 0, launch.bank_va, BANK_BYTES);
}

struct launch prepare(const char *name, uint64_t out_va, uint64_t in_va, uint32_t n)
{
	uint64_t va = DESCRIPTORS_VA + rig.launches * LAUNCH_BYTES;
	uint64_t code_va = CODE_VA + rig.launches * KERNEL_BYTES;
	struct launch launch = { va, va + BANK_OFFSET, code_va };

	if (!rig.launches++) {
		methods(COMPUTE, COMPUTE_SHARED_WINDOW, HIGH_LOW(SHARED_WINDOW_VA));
		methods(COMPUTE, COMPUTE_LOCAL_WINDOW, HIGH_LOW(LOCAL_WINDOW_VA));
	}
	load_kernel(name, code_va);
	memset(vram(va), 0, LAUNCH_BYTES);
	write_bank(launch, out_va, in_va, n);
	set_size(launch, 1, 1);
	set_field(launch, QMD_MAJOR_VERSION, 4);
	set_field(launch, QMD_TYPE, 2);
	set_field(launch, QMD_SASS_VERSION, 0x90);
	set_field(launch, QMD_CALL_LIMIT, 1);
	set_field(launch, QMD_PROGRAM, code_va);
	set_field(launch, QMD_REGISTERS, 32);
	set_field(launch, QMD_SHARED_BYTES, KIB);
	set_field(launch, QMD_SHARED_MIN, SHARED_CONFIG(8));
	set_field(launch, QMD_SHARED_TARGET, SHARED_CONFIG(8));
	set_field(launch, QMD_SHARED_MAX, SHARED_CONFIG(228));
	set_field(launch, QMD_INVALIDATE_DATA, BOTH_DATA_CACHES);
	return launch;
}

void link_to(struct launch first, uint32_t index, struct launch second, uint32_t action,
	     bool prefetch)
{
	set_field(first, QMD_DEPENDENT_ENABLE(index), 1);
	set_field(first, QMD_DEPENDENT_ACTION(index), action);
	set_field(first, QMD_DEPENDENT_PREFETCH(index), prefetch);
	set_field(first, QMD_DEPENDENT(index), second.va / 256);
}

void arrive_at(struct launch launch, uint32_t latch)
{
	set_field(launch, QMD_ARRIVE_VALID, 1);
	set_field(launch, QMD_ARRIVE_ID, latch);
}

void wait_on(struct launch launch, uint32_t latch)
{
	set_field(launch, QMD_WAIT_VALID, 1);
	set_field(launch, QMD_WAIT_ID, latch);
	set_field(launch, QMD_ACQUIRE_INVALIDATE_DATA, BOTH_DATA_CACHES);
}

void overlap(struct launch first, struct launch second, uint32_t latch)
{
	link_to(first, 0, second, ACTION_SCHEDULE, true);
	set_field(first, QMD_PROGRAM_PRE_EXIT, 1);
	arrive_at(first, latch);
	wait_on(second, latch);
}

void set_prologue(struct launch launch, const char *letters)
{
	size_t count = strlen(letters) > PROLOGUE_UNIT ? 2 * PROLOGUE_UNIT : PROLOGUE_UNIT;
	uint64_t va = launch.code_va - count * INSTRUCTION_BYTES, *words = vram(va);

	for (size_t i = 0; i < count; i++) {
		char letter = *letters ? *letters++ : 'N';

		*words++ = letter == 'A' ? ACQBULK : letter == 'P' ? PREEXIT : NOP;
		*words++ = NO_SCOREBOARDS;
	}
	set_field(launch, QMD_PROGRAM, va);
}

void push_signal(struct launch launch, uint32_t action)
{
	methods(COMPUTE, COMPUTE_DESCRIPTOR, launch.va / 256);
	methods(COMPUTE, COMPUTE_SIGNAL, action);
}

void push_launch(struct launch launch)
{
	push_signal(launch, SIGNAL_SCHEDULE);
}

void run(struct launch launch)
{
	push_launch(launch);
	finish();
}

struct launch prepare_await(uint32_t index)
{
	return prepare("await", va_of(&rig.host[index]), va_of(&rig.host[index + 1]), 1);
}

void hold(struct launch launch, uint32_t index)
{
	push_launch(launch);
	submit();
	wait_until_at_least(&rig.host[index], 1);
}

void raise_flag(uint32_t index)
{
	poke(&rig.host[index + 1], 1);
}

void check_resident(struct launch launch, uint32_t resident, uint32_t all)
{
	hold(launch, 0);
	wait_until_at_least(&rig.host[0], resident);
	settle();
	assert_int_equal(peek(&rig.host[0]), resident);
	raise_flag(0);
	finish();
	assert_int_equal(rig.host[0], all);
}

// SPDX-License-Identifier: MIT
#include <elf.h>

#include "unit.h"

#include "core/memory/buffer.h"
#include "core/module/module.h"
#include "elf/fatbin.h"

#define GH100_ID 0x180
#define IMAGE_VA 0x7f1234560000ull
#define IMPORT_VA 0x1edcba9876540ull

static const struct chip *gh100(void)
{
	const struct chip *chip = NULL;

	assert_int_equal(chip_find(GH100_ID, "", &chip), 0);
	return chip;
}

/* The last file that was read. */
static char *file;
static size_t file_bytes;

static void read_file(const char *path)
{
	free(file);
	file = harness_read_file(path, &file_bytes);
}

static int parse(struct cubin *cubin, const char *name)
{
	int ret;

	read_file(harness_cubin_path(name));
	ret = cubin_parse(cubin, file, file_bytes, gh100());
	for (uint32_t i = 0; i < cubin->kernel_count; i++)
		cubin_scan_kernel(&cubin->kernels[i], gh100());
	return ret;
}

void cubin_kernels_are_described(void **state)
{
	static const struct cubin_param mixed_params[] = { { 0, 8 }, { 8, 1 }, { 16, 8 } };
	static const struct cubin_param long_params[] = { { 0, 9000 }, { 9000, 8 } };
	static const uint32_t cluster[] = { 2, 1, 1 };
	static const char *const names[] = { "clustered", "long_list", "mixed", "nothing",
					     "recursive" };
	const struct cubin_kernel *long_list, *mixed;
	struct cubin cubin;

	assert_int_equal(parse(&cubin, "loader_plain"), 0);
	assert_int_equal(cubin.kernel_count, ARRAY_SIZE(names));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_string_equal(cubin.kernels[i].name, names[i]);
		assert_int_equal(cubin.kernels[i].needs_cluster, !strcmp(names[i], "clustered"));
		/* "mixed" calls the compiler's division, which needs no stack. */
		assert_int_equal(cubin.kernels[i].may_recurse, !strcmp(names[i], "recursive"));
	}

	long_list = &cubin.kernels[1];
	assert_int_equal(long_list->param_count, ARRAY_SIZE(long_params));
	assert_memory_equal(long_list->params, long_params, sizeof(long_params));
	mixed = &cubin.kernels[2];
	assert_int_equal(mixed->param_count, ARRAY_SIZE(mixed_params));
	assert_memory_equal(mixed->params, mixed_params, sizeof(mixed_params));
	assert_int_equal(mixed->shared_bytes, KIB + 100 * sizeof(int));
	assert_int_equal(mixed->barriers, 1);
	assert_int_equal(mixed->launch_bound_threads, 128);
	assert_int_equal(mixed->max_cluster_blocks, 4);
	assert_memory_equal(cubin.kernels[0].cluster, cluster, sizeof(cluster));
	cubin_release(&cubin);
}

static uint64_t variable_offset(const struct cubin *cubin, const char *name)
{
	const struct cubin_variable *variable = cubin_find_variable(cubin, name);

	if (!variable)
		fail_because("no variable %s", name);
	return variable->range.offset;
}

/* The current file must be loader.cu's cubin. */
static void check_image(void)
{
	static const int factors[] = { 2, 3, 5, 7 }, zeroes[100];
	struct cubin cubin;
	uint64_t pointer;
	char *image;

	assert_int_equal(cubin_parse(&cubin, file, file_bytes, gh100()), 0);
	assert_int_equal(cubin.kernel_count, 5);
	image = test_malloc(cubin.image_bytes);
	cubin_write_image(&cubin, image, IMAGE_VA);
	assert_memory_equal(image + variable_offset(&cubin, "factors"), factors, sizeof(factors));
	assert_memory_equal(image + variable_offset(&cubin, "words"), zeroes, sizeof(zeroes));
	pointer = IMAGE_VA + variable_offset(&cubin, "words") + 3 * sizeof(int);
	assert_memory_equal(image + variable_offset(&cubin, "fourth_word"), &pointer,
			    sizeof(pointer));
	test_free(image);
	cubin_release(&cubin);
}

void cubin_image_is_relocated(void **state)
{
	read_file(harness_cubin_path("loader_plain"));
	check_image();
}

static Elf64_Ehdr *file_header(void)
{
	return (Elf64_Ehdr *)file;
}

static Elf64_Shdr *section_header(size_t index)
{
	return (Elf64_Shdr *)(file + file_header()->e_shoff) + index;
}

static Elf64_Shdr *find_section(const char *name)
{
	const char *names = file + section_header(file_header()->e_shstrndx)->sh_offset;

	for (size_t i = 0; i < file_header()->e_shnum; i++) {
		if (!strcmp(names + section_header(i)->sh_name, name))
			return section_header(i);
	}
	fail_because("no section %s", name);
}

/* Returns the offset of the zeroes that it adds to the file. */
static size_t append_zeroes(size_t size_bytes)
{
	size_t offset = align_up(file_bytes, sizeof(uint64_t));

	file_bytes = offset + size_bytes;
	file = realloc(file, file_bytes);
	assert_non_null(file);
	memset(file + offset, 0, size_bytes);
	return offset;
}

void cubin_addend_may_lie_in_place(void **state)
{
	Elf64_Shdr *table;
	Elf64_Rela *entry;

	read_file(harness_cubin_path("loader_plain"));
	table = find_section(".rela.nv.global.init");
	entry = (Elf64_Rela *)(file + table->sh_offset);
	memcpy(file + section_header(table->sh_info)->sh_offset + entry->r_offset, &entry->r_addend,
	       sizeof(entry->r_addend));
	entry->r_addend = 0;
	table->sh_type = SHT_REL;
	table->sh_size = sizeof(Elf64_Rel);
	check_image();
}

void cubin_unknown_relocation_is_refused(void **state)
{
	struct cubin cubin;
	Elf64_Rela *entry;

	read_file(harness_cubin_path("loader_plain"));
	entry = (Elf64_Rela *)(file + find_section(".rela.nv.global.init")->sh_offset);
	entry->r_info = ELF64_R_INFO(ELF64_R_SYM(entry->r_info), 0xee);
	assert_int_equal(cubin_parse(&cubin, file, file_bytes, gh100()), -ENOTSUP);
	assert_non_null(strstr(error_text(), "0xee of words"));
}

/* They would fit in a constant bank, but not in the buffer that a launch is encoded in. */
void cubin_parameters_must_fit_a_launch(void **state)
{
	/* The attribute's offset and size, as ptxas writes them for long_list(). */
	static const uint16_t bank[] = { 0x210, 9008 };
	const Elf64_Shdr *info;
	struct cubin cubin;
	uint16_t *offset;

	read_file(harness_cubin_path("loader_plain"));
	info = find_section(".nv.info.long_list");
	offset = memmem(file + info->sh_offset, info->sh_size, bank, sizeof(bank));
	assert_non_null(offset);
	*offset = LAUNCH_IMAGE_MAX_BYTES;
	assert_int_equal(cubin_parse(&cubin, file, file_bytes, gh100()), -ENOEXEC);
	assert_non_null(strstr(error_text(), "parameters of kernel long_list are misplaced"));
}

static uint32_t renumbered(uint32_t section)
{
	return section ? section + SHN_LORESERVE : 0;
}

/* Returns the header of the table that now holds the symbols' section numbers. */
static Elf64_Shdr renumber_symbols(void)
{
	Elf64_Shdr table = *find_section(".symtab");
	size_t count = table.sh_size / sizeof(Elf64_Sym), size_bytes = count * sizeof(uint32_t);
	size_t offset = append_zeroes(size_bytes);
	Elf64_Sym *symbols = (Elf64_Sym *)(file + table.sh_offset);
	uint32_t *numbers = (uint32_t *)(file + offset);

	for (size_t i = 0; i < count; i++) {
		numbers[i] = renumbered(symbols[i].st_shndx);
		symbols[i].st_shndx = numbers[i] ? SHN_XINDEX : SHN_UNDEF;
	}
	return (Elf64_Shdr){ .sh_type = SHT_SYMTAB_SHNDX,
			     .sh_offset = offset,
			     .sh_size = size_bytes };
}

/* Empty sections go in front of the real ones: ptxas is too slow to write so many in a test. */
void cubin_may_have_more_sections_than_16_bits_count(void **state)
{
	Elf64_Shdr numbers, *headers;
	size_t count, offset;

	read_file(harness_cubin_path("loader_plain"));
	numbers = renumber_symbols();
	count = renumbered(file_header()->e_shnum);
	offset = append_zeroes(count * sizeof(*headers));
	headers = (Elf64_Shdr *)(file + offset);
	for (size_t i = 1; i < file_header()->e_shnum; i++) {
		Elf64_Shdr *header = &headers[renumbered(i)];

		*header = *section_header(i);
		header->sh_link = renumbered(header->sh_link);
		header->sh_info = renumbered(header->sh_info);
	}
	headers[0].sh_size = count;
	headers[0].sh_link = renumbered(file_header()->e_shstrndx);
	headers[1] = numbers;
	file_header()->e_shoff = offset;
	file_header()->e_shnum = 0;
	file_header()->e_shstrndx = SHN_XINDEX;
	check_image();
}

static const char *const linkage_builds[] = { "linkage", "linkage/debug", "linkage/linked",
					      "linkage/ptxas12", "linkage/ptxas12_linked" };

static const struct cubin_kernel *find_kernel(const struct cubin *cubin, const char *name)
{
	for (uint32_t i = 0; i < cubin->kernel_count; i++) {
		if (!strcmp(cubin->kernels[i].name, name))
			return &cubin->kernels[i];
	}
	fail_because("no kernel %s", name);
}

void cubin_stack_goes_to_kernels_that_need_it(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(linkage_builds); i++) {
		struct cubin cubin;

		assert_int_equal(parse(&cubin, linkage_builds[i]), 0);
		assert_true(find_kernel(&cubin, "recurse")->may_recurse);
		assert_true(find_kernel(&cubin, "recurse")->frame_bytes >= 32);
		assert_true(find_kernel(&cubin, "use_alloca")->may_recurse);
		/* Without -G or -rdc, the kernel's frame includes its function's. */
		if (!i)
			assert_false(find_kernel(&cubin, "share_with_function")->may_recurse);
		assert_false(find_kernel(&cubin, "sum_largest_param")->may_recurse);
		cubin_release(&cubin);
	}
}

/* The card and the model use fewer bits of an address than a call can hold. */
void cubin_call_holds_a_whole_address(void **state)
{
	static const uint8_t call[] = {
		0x43, 0x79, 0x50, 0x00, 0x64, 0x87, 0xa9, 0xcb, 0xed, 0x01
	};
	struct cubin cubin;
	char *image;

	assert_int_equal(parse(&cubin, "linkage/ptxas12_linked"), 0);
	cubin.imports[0].va = IMPORT_VA;
	image = test_calloc(1, cubin.image_bytes + cubin.separate_bytes);
	cubin_write_image(&cubin, image, IMAGE_VA);
	for (uint64_t i = 0, at = cubin.image_bytes; i < cubin.kernel_count; i++) {
		if (!cubin.kernels[i].code->is_separate)
			continue;
		cubin_write_separate(&cubin, &cubin.kernels[i], image + at, IMAGE_VA + at,
				     IMAGE_VA);
		at += cubin.kernels[i].code->range.size_bytes;
	}
	assert_non_null(
		memmem(image, cubin.image_bytes + cubin.separate_bytes, call, sizeof(call)));
	test_free(image);
	cubin_release(&cubin);
}

void cubin_import_costs_only_kernels_that_reach_it(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(linkage_builds); i++) {
		const struct cubin_kernel *printer, *other;
		struct cubin cubin;

		assert_int_equal(parse(&cubin, linkage_builds[i]), 0);
		assert_int_equal(cubin.import_count, 1);
		assert_string_equal(cubin.imports[0].name, "vprintf");
		cubin.imports[0].registers = 200;
		cubin.imports[0].stack_bytes = 48;
		cubin_link_imports(&cubin);

		printer = find_kernel(&cubin, "print_through_pointer");
		other = find_kernel(&cubin, "share_with_function");
		assert_int_equal(printer->registers, 200);
		assert_int_equal(printer->import_stack_bytes, 48);
		assert_true(other->registers < 200);
		assert_int_equal(other->import_stack_bytes, 0);
		cubin_release(&cubin);
	}
}

void fatbin_prefers_specific_code_in_any_order(void **state)
{
	const char *starts[5];
	struct fatbin_entry entry;
	struct fatbin_walk walk;
	size_t count = 0, used;
	char *reversed;

	read_file(harness_path("cubins/linkage/choice.fatbin"));
	assert_int_equal(fatbin_choose(file, file_bytes, gh100(), &entry), 0);
	assert_true(entry.is_specific && entry.compression == FATBIN_ZSTD);

	assert_int_equal(fatbin_begin(&walk, file, file_bytes), 0);
	used = walk.next - file;
	for (; count < ARRAY_SIZE(starts); count++) {
		starts[count] = walk.next;
		assert_int_equal(fatbin_next(&walk, &entry), 0);
	}
	assert_int_equal(walk.left_bytes, 0);
	reversed = test_malloc(file_bytes);
	memcpy(reversed, file, used);
	for (const char *end = walk.next; count--; end = starts[count]) {
		memcpy(reversed + used, starts[count], end - starts[count]);
		used += end - starts[count];
	}
	assert_int_equal(fatbin_choose(reversed, used, gh100(), &entry), 0);
	assert_true(entry.is_specific && entry.kind == FATBIN_CUBIN);
	test_free(reversed);
}

/* A zstd frame (RFC 8878) whose blocks each repeat their own number. */
static size_t write_runs(char *frame, uint32_t size_bytes, uint32_t run_bytes)
{
	static const char header[] = { 0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38 };
	char *next = mempcpy(frame, header, sizeof(header));

	for (uint32_t done = 0; done < size_bytes; done += run_bytes) {
		uint32_t block = (done / run_bytes + 1) << 24 |
				 min_u64(size_bytes - done, run_bytes) << 3 | 1 << 1 |
				 (done + run_bytes >= size_bytes);

		next = mempcpy(next, &block, sizeof(block));
	}
	return next - frame;
}

void entries_around_a_huge_page_unpack_whole(void **state)
{
	static const uint32_t sizes[] = { 1, MIB, 2 * MIB, 2 * MIB + 1, 5 * MIB };
	const uint32_t run_bytes = 128 * KIB;
	char frame[256];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct fatbin_entry entry = { .compression = FATBIN_ZSTD, .stored = frame };
		char *bytes;

		entry.stored_bytes = write_runs(frame, sizes[i], run_bytes);
		entry.size_bytes = sizes[i];
		assert_int_equal(fatbin_unpack(&entry, sizes[i], (void **)&bytes), 0);
		assert_int_equal(strlen(bytes), sizes[i]);
		assert_int_equal(bytes[sizes[i] - 1], divide_up(sizes[i], run_bytes));
		free(bytes);
	}
}

void code_is_found_by_address(void **state)
{
	struct gpu_module *other, *module;
	struct gpu_kernel *kernel = NULL;
	struct gpu_device *device;
	struct code_place place;
	uint64_t words = 0;

	read_file(harness_cubin_path("loader_plain"));
	assert_int_equal(gpu_device_open(0, 0, &device), 0);
	assert_int_equal(gpu_module_load(device, file, file_bytes, 0, &other), 0);
	assert_int_equal(gpu_module_load(device, file, file_bytes, 0, &module), 0);
	assert_int_equal(gpu_module_find_kernel(module, "mixed", &kernel), 0);
	assert_int_equal(gpu_module_find_variable(module, "words", &words, NULL), 0);

	assert_true(module_find_code(device, kernel->hw.code_va + 0x30, &place));
	assert_string_equal(place.function->name, "mixed");
	assert_int_equal(place.offset, 0x30);
	assert_false(module_find_code(device, words, &place));
	assert_false(module_find_code(device, 0, &place));
	assert_int_equal(gpu_device_close(device), 0);
}

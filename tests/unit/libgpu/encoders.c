// SPDX-License-Identifier: MIT
/* The bytes for each family. Fields are given as NVIDIA's headers give them: last bit, first bit. */
#include "unit.h"

#include "hw/chip.h"
#include "hw/push_copy.h"
#include "hw/texture.h"

#define IMAGE_VA 0xfedcba9800
#define NEXT_VA 0xf123456700
#define CODE_VA 0x1abcd12345680
#define VARIABLES_VA 0x1bcde23456700
#define RELEASE_VA 0xe987654328
#define PAYLOAD 0x8765432112345678
#define SHARED_WINDOW 0x729400000000
#define LOCAL_WINDOW 0x729300000000
#define BARRIER_OFFSET(qmd_bytes, header_bytes) align_up((qmd_bytes) + (header_bytes) + 24, 64)

struct bits {
	uint32_t last, first;
	uint64_t value;
};

/* clang-format off */
#define WORD(offset, value) { 8 * (offset) + 31, 8 * (offset), value }
#define WORDS(offset, value) { 8 * (offset) + 63, 8 * (offset), value }
/* clang-format on */

/* Every other bit must be zero. */
static void assert_bits(const void *found, size_t size_bytes, const struct bits *fields,
			size_t count)
{
	uint8_t *wanted = test_calloc(1, size_bytes);

	for (const struct bits *field = fields; field < fields + count; field++) {
		assert_true(field->value >> (field->last - field->first) <= 1);
		for (uint32_t bit = field->first; bit <= field->last; bit++)
			wanted[bit / 8] |= (field->value >> (bit - field->first) & 1) << bit % 8;
	}
	assert_memory_equal(found, wanted, size_bytes);
	test_free(wanted);
}

#define ASSERT_BITS(found, size_bytes, ...)                                 \
	do {                                                                \
		const struct bits fields[] = { __VA_ARGS__ };               \
                                                                            \
		assert_bits(found, size_bytes, fields, ARRAY_SIZE(fields)); \
	} while (0)

static uint64_t image[LAUNCH_IMAGE_MAX_BYTES / sizeof(uint64_t)];

static uint64_t image_field(uint32_t last, uint32_t first)
{
	return image[first / 64] >> first % 64 & UINT64_MAX >> (63 - (last - first));
}

/* Adds one kernel, shape and release to @launch, encodes it into image[], and returns bank 0. */
static const void *encode(const struct chip *chip, bool is_careful, struct hw_launch launch)
{
	struct hw_context context = { chip, SHARED_WINDOW, LOCAL_WINDOW, .sm_count = 84,
				      .is_careful = is_careful };
	struct hw_kernel kernel = {
		.context = &context,
		.code_va = CODE_VA,
		.code_bytes = 10000,
		.registers = 56,
		.barriers = 3,
		.shared_bytes = 5024,
		.param_offset = chip->bank0->header_bytes,
		.param_bytes = 24,
		.warps_per_sm = chip_warps_by_registers(chip, 56),
		.banks = { [0] = { 0, chip->bank0->header_bytes + 24 },
			   [3] = { VARIABLES_VA, 100 } },
	};
	void *head = test_calloc(1, launch_head_bytes(chip));

	launch.kernel = &kernel;
	memcpy(launch.grid, (uint32_t[]){ 70000, 6, 4 }, sizeof(launch.grid));
	memcpy(launch.block, (uint32_t[]){ 8, 16, 2 }, sizeof(launch.block));
	launch.dynamic_shared_bytes = 1000;
	launch.local_bytes_per_thread = 0x340;
	launch.grid_id = PAYLOAD;
	launch.image_va = IMAGE_VA;
	launch.release = (struct release){ RELEASE_VA, PAYLOAD };
	launch_prepare(&kernel, head);
	launch_encode(image, &launch);
	test_free(head);
	return (char *)image + chip->qmd->size_bytes;
}

/* Four blocks of 6,144 bytes fit an SM's registers, and so it takes 32 KiB of shared memory. */
void descriptor_3_has_its_fields(void **state)
{
	encode(&chip_ga102, false, (struct hw_launch){ .next_image_va = NEXT_VA, .priority = 1 });
	ASSERT_BITS(image, 256, { 583, 580, 3 }, { 1663, 1656, 0x86 }, { 133, 128, 37 },
		    { 134, 134, 1 }, { 189, 186, 0xf }, { 369, 368, 3 }, { 378, 378, 1 },
		    { 382, 382, 1 },
		    /* The code and its shape. */
		    { 1584, 1536, CODE_VA }, { 656, 648, 56 }, { 767, 763, 3 }, { 415, 384, 70000 },
		    { 431, 416, 6 }, { 463, 448, 4 }, { 607, 592, 8 }, { 623, 608, 16 },
		    { 639, 624, 2 },
		    /* Shared and local memory. */
		    { 561, 544, 6144 }, { 567, 562, 9 }, { 662, 657, 9 }, { 574, 569, 26 },
		    { 1623, 1600, 0x340 },
		    /* Banks 0 and 3. */
		    { 647, 640, 9 }, { 1072, 1024, IMAGE_VA + 256 }, { 1074, 1074, 1 },
		    { 1087, 1075, 24 }, { 1264, 1216, VARIABLES_VA }, { 1266, 1266, 1 },
		    { 1279, 1267, 7 },
		    /* The release, and the next launch. */
		    { 807, 768, RELEASE_VA }, { 823, 823, 1 }, { 829, 829, 1 }, { 831, 830, 2 },
		    { 895, 832, PAYLOAD }, { 511, 480, NEXT_VA >> 8 }, { 512, 512, 1 },
		    { 515, 513, 3 }, { 516, 516, 1 });
}

void descriptor_4_prefetches_the_start_of_the_code(void **state)
{
	encode(&chip_gh100, false, (struct hw_launch){});
	assert_int_equal(image_field(1392, 1344), CODE_VA >> 8); /* PROGRAM_PREFETCH_ADDR_* */
	assert_int_equal(image_field(1403, 1393), 4096 >> 8); /* its size, and type 0 */
	encode(&chip_gh100, true, (struct hw_launch){});
	assert_int_equal(image_field(1403, 1344), 0);
}

void descriptor_4_hands_over_through_latches(void **state)
{
	uint64_t plain[ARRAY_SIZE(image)];

	encode(&chip_gh100, false, (struct hw_launch){ .next_image_va = NEXT_VA });
	memcpy(plain, image, sizeof(plain));
	encode(&chip_gh100, false,
	       (struct hw_launch){ .next_image_va = NEXT_VA,
				   .has_latch = true,
				   .hands_over = true,
				   .awaited_image_va = NEXT_VA + 1024 });
	for (size_t i = 0; i < ARRAY_SIZE(image); i++)
		image[i] ^= plain[i];
	ASSERT_BITS(image, 384, { 29, 28, 3 }, { 1503, 1472, IMAGE_VA >> 8 },
		    { 1535, 1504, (NEXT_VA + 1024) >> 8 }, { 1151, 1151, 1 }, { 1407, 1406, 3 },
		    { 1272, 1216, CODE_VA ^ (CODE_VA - 128) });
}

void descriptor_5_has_its_fields(void **state)
{
	encode(&chip_gb202, false,
	       (struct hw_launch){ .next_image_va = NEXT_VA, .cluster = { 4, 1, 2 } });
	ASSERT_BITS(image, 384, { 471, 468, 5 }, { 455, 448, 0xa4 }, { 149, 144, 63 },
		    { 153, 151, 3 }, { 475, 472, 0xf }, { 625, 624, 3 }, { 457, 456, 3 },
		    /* The code and its shape. */
		    { 1076, 1024, CODE_VA >> 4 }, { 1136, 1128, 56 }, { 1141, 1137, 3 },
		    { 1279, 1248, 17500 }, { 1295, 1280, 6 }, { 1327, 1312, 2 }, { 1103, 1088, 8 },
		    { 1119, 1104, 16 }, { 1127, 1120, 2 }, { 2053, 2048, 4 }, { 2061, 2056, 1 },
		    { 2069, 2064, 2 }, { 2111, 2111, 1 },
		    /* Shared and local memory. */
		    { 1162, 1152, 6144 >> 7 }, { 1168, 1163, 9 }, { 1180, 1175, 9 },
		    { 1174, 1169, 26 }, { 1215, 1200, 0x34 },
		    /* Banks 0 and 3. */
		    { 1859, 1856, 0xb }, { 1394, 1344, (IMAGE_VA + 384) >> 6 }, { 1407, 1395, 58 },
		    { 1871, 1868, 9 }, { 1586, 1536, VARIABLES_VA >> 6 }, { 1599, 1587, 7 },
		    /* The release, and the next launch. */
		    { 536, 480, RELEASE_VA }, { 288, 288, 1 }, { 300, 300, 1 }, { 290, 289, 2 },
		    { 607, 544, PAYLOAD }, { 415, 384, NEXT_VA >> 8 }, { 336, 336, 1 },
		    { 339, 337, 3 }, { 340, 340, 1 }, { 350, 350, 1 });
}

void careful_descriptor_has_full_barriers_and_no_guesses(void **state)
{
	struct hw_launch launch = { .shared_carveout_bytes = 1,
				    .has_no_textures = true,
				    .priority = 1 };

	encode(&chip_gb202, true, launch);
	assert_int_equal(image_field(625, 624), 1); /* CWD_MEMBAR_TYPE */
	assert_int_equal(image_field(475, 472), 0xf); /* INVALIDATE_*_CACHE */
	assert_int_equal(image_field(1858, 1857), 0); /* CONSTANT_BUFFER_PREFETCH */
	assert_int_equal(image_field(149, 144), 63); /* QMD_GROUP_ID */
	assert_int_equal(image_field(1174, 1169), 26); /* MAX_SM_CONFIG_SHARED_MEM_SIZE */

	/* Its priorities have run on a card. */
	encode(&chip_gh100, true, launch);
	assert_int_equal(image_field(1137, 1136), 1);
	assert_int_equal(image_field(21, 16), 37);

	launch.cooperative = true;
	encode(&chip_gb202, false, launch);
	assert_int_equal(image_field(149, 144), 37);
	assert_int_equal(image_field(153, 151), 2); /* QMD_TYPE */
	assert_int_equal(image_field(1279, 1248), 70000); /* GRID_WIDTH */
}

void bank0_of_sm80_has_its_values(void **state)
{
	const void *bank = encode(&chip_ad102, true, (struct hw_launch){ .cooperative = true });
	uint64_t barrier_va = IMAGE_VA + BARRIER_OFFSET(256, 0x160);

	ASSERT_BITS(bank, 0x160, WORD(0, 8), WORD(4, 16), WORD(8, 2), WORD(0xc, 70000),
		    WORD(0x10, 6), WORD(0x14, 4), WORDS(0x18, SHARED_WINDOW),
		    WORDS(0x20, LOCAL_WINDOW), WORD(0x28, 0xfffdc0), WORD(0x2c, 1000),
		    WORDS(0x30, PAYLOAD), WORDS(0x40, IMAGE_VA + 256), WORDS(0x50, VARIABLES_VA),
		    WORD(0x8c, barrier_va >> 32), WORD(0x90, (uint32_t)barrier_va), WORD(0x10c, 84),
		    WORD(0x114, 1024), WORD(0x120, 5120 + 0x120), WORD(0x124, 5120));
}

void bank0_of_sm120_has_its_values(void **state)
{
	const char *bank =
		encode(&chip_gb202, false,
		       (struct hw_launch){ .cooperative = true, .cluster = { 4, 1, 2 } });
	uint64_t barrier_va = IMAGE_VA + BARRIER_OFFSET(384, 0x380);
	uint64_t params_va = IMAGE_VA + 384 + 0x380;

	assert_memory_equal(bank + 0x190, bank + 0x230, 0xa0);
	memset((char *)bank + 0x190, 0, 0xa0);
	ASSERT_BITS(
		bank, 0x380, WORDS(0x120, VARIABLES_VA), WORDS(0x140, PAYLOAD), WORD(0x16c, 1024),
		WORD(0x254, barrier_va >> 32), WORD(0x258, (uint32_t)barrier_va),
		WORD(0x278, 0x320), WORD(0x27c, 0x200), WORD(0x2a0, 4), WORD(0x2a4, 1),
		WORD(0x2a8, 2), WORD(0x2ac, 1000), WORD(0x2b0, 0x3e800000), WORD(0x2b4, 0x3f800000),
		WORD(0x2b8, 0x3f000000), WORD(0x2bc, 6024), WORD(0x2c0, 17500), WORD(0x2c4, 6),
		WORD(0x2c8, 2), WORD(0x2cc, 8), WORD(0x2d0, 84), WORDS(0x2f0, SHARED_WINDOW),
		WORDS(0x2f8, LOCAL_WINDOW), WORDS(0x348, params_va), WORDS(0x350, params_va + 24),
		WORD(0x360, 8), WORD(0x364, 16), WORD(0x368, 2), WORD(0x36c, 1), WORD(0x370, 70000),
		WORD(0x374, 6), WORD(0x378, 4), WORD(0x37c, 0xfffdc0));
}

#define ASSERT_ENDS_WITH(push, ...)                                                            \
	do {                                                                                   \
		const uint32_t wanted[] = { __VA_ARGS__ };                                     \
                                                                                               \
		assert_memory_equal((push).next - ARRAY_SIZE(wanted), wanted, sizeof(wanted)); \
	} while (0)

void copy_is_released_by_the_host_if_need_be(void **state)
{
	static const struct hw_context by_host[] = { { &chip_ga100 },
						     { &chip_ga102, .is_careful = true },
						     { &chip_gh100, .is_careful = true } };
	struct release release = { RELEASE_VA, PAYLOAD };
	struct copy_lines line = { .length_bytes = 12 };
	uint32_t words[PUSH_COPY_LINE_DW];
	struct push push = { words };

	push_copy(&push, &(struct hw_context){ &chip_ga102 }, &line, &release);
	ASSERT_ENDS_WITH(push, 0x20048090, 0xe9, 0x87654328, 0x12345678, 0x87654321, 0x200180c0,
			 0x0800018e);
	for (size_t i = 0; i < ARRAY_SIZE(by_host); i++) {
		push.next = words;
		push_copy(&push, &by_host[i], &line, &release);
		assert_int_equal(push.next - words, PUSH_COPY_LINE_DW);
		ASSERT_ENDS_WITH(push, 0x200180c0, 0x186, 0x20050017, 0x87654328, 0xe9, 0x12345678,
				 0x87654321, 0x01100001);
	}
}

void careful_launch_invalidates_the_caches(void **state)
{
	uint32_t words[6];
	struct push push = { words };

	push_launch(&push, &(struct hw_context){ &chip_ad102, .is_careful = true }, IMAGE_VA);
	ASSERT_ENDS_WITH(push, 0x200125a6, 0x1011, 0x200120ad, IMAGE_VA >> 8, 0x200120b0, 3);
}

static const uint32_t *encode_header(const struct hw_texture *texture)
{
	static uint32_t words[TEXTURE_ENTRY_BYTES / sizeof(uint32_t)];

	memset(words, 0, sizeof(words));
	chip_ga102.texture->encode_header(words, texture);
	return words;
}

void texture_header_1_has_its_fields(void **state)
{
	struct hw_texture texture = {
		.texel = { TEXEL_8_8, TEXEL_UNORM, 2, 2, 1 },
		.va = 0x1abcd12345600,
		.extent = { 0x1234568 },
		.is_srgb = true,
	};
	/* clang-format off */
#define FORMAT { 6, 0, 0x18 }, { 18, 7, 02222 }, { 30, 19, 032 }, { 80, 32, texture.va }
	/* clang-format on */

	ASSERT_BITS(encode_header(&texture), 32, FORMAT, { 111, 96, 0x123 }, { 143, 128, 0x4567 },
		    { 150, 150, 1 }, { 154, 151, 6 });

	texture.storage = TEXTURE_PITCHED;
	texture.type = TEXTURE_2D_ONE_LEVEL;
	texture.pitch_bytes = 2097120;
	texture.is_surface = true;
	memcpy(texture.extent, (uint32_t[]){ 131072, 65000, 1 }, sizeof(texture.extent));
	ASSERT_BITS(encode_header(&texture), 32, FORMAT, { 87, 85, 2 }, { 111, 96, 0xffff },
		    { 114, 113, 3 }, { 144, 128, 131071 }, { 154, 151, 7 }, { 159, 157, 7 },
		    { 175, 160, 64999 });

	texture = (struct hw_texture){ TEXTURE_BLOCK_LINEAR,
				       TEXTURE_3D,
				       texture.texel,
				       texture.va,
				       { 100, 200, 16384 },
				       .height_shift = 1,
				       .depth_shift = 4,
				       .top_level = 9,
				       .first_level = 2,
				       .last_level = 7,
				       .has_normalized_coordinates = true,
				       .level_bias = 1 };
	ASSERT_BITS(encode_header(&texture), 32, FORMAT, { 87, 85, 3 }, { 101, 99, 1 },
		    { 104, 102, 4 }, { 114, 112, 7 }, { 127, 124, 9 }, { 144, 128, 99 },
		    { 154, 151, 2 }, { 159, 157, 7 }, { 175, 160, 199 }, { 189, 176, 16383 },
		    { 191, 191, 1 }, { 210, 198, 256 }, { 216, 215, 2 }, { 218, 217, 1 },
		    { 227, 224, 2 }, { 231, 228, 7 });
}

static uint32_t block_size_word(const struct chip *chip, uint8_t element_bytes)
{
	struct array_shape shape = {
		{ .element_bytes = element_bytes, .element_side = 1 }, { 64, 8, 1 }, 1, 1
	};
	struct block_linear level;
	uint32_t words[16];

	block_linear_lay_out(&shape, chip->has_narrow_gobs, &level);
	push_copy_box(&(struct push){ words }, &(struct copy_box){ .dst.level = &level });
	assert_int_equal(words[5], 0x200481c3); /* SET_DST_BLOCK_SIZE */
	return words[6];
}

void copy_names_the_order_of_narrow_texels(void **state)
{
	assert_int_equal(block_size_word(&chip_gb202, 1), 0x11000);
	assert_int_equal(block_size_word(&chip_gb202, 2), 0x21000);
	assert_int_equal(block_size_word(&chip_gb202, 4), 0x1000);
	assert_int_equal(block_size_word(&chip_gh100, 1), 0x1000);
}

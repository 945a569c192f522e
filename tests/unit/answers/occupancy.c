// SPDX-License-Identifier: MIT
#include "unit/answers/answers.h"

/* libgpu has a macro of this name too. */
#undef fail
#include "core/memory/buffer.h"
#include "core/module/module.h"

static struct gpu_kernel kernel;
static uint64_t launch_head[LAUNCH_IMAGE_MAX_BYTES / sizeof(uint64_t)];

static void read_gpcs(void)
{
	uint8_t *gpc_sms = model_device->backend->caps.gpc_sms;
	uint64_t count = next_number();

	model_device->context.sm_count = 0;
	for (size_t i = 0; i < BACKEND_MAX_GPCS; i++) {
		gpc_sms[i] = i < count ? next_number() : 0;
		model_device->context.sm_count += gpc_sms[i];
	}
}

static void read_kernel(void)
{
	static struct cubin_function code;
	static struct cubin_kernel info = { .name = "recorded", .code = &code };
	static struct buffer image;
	static struct gpu_module module = { .image = &image };

	module.device = model_device;
	info.registers = next_number();
	info.barriers = next_number();
	info.shared_bytes = next_number() + model_device->chip->reserved_shared_bytes;
	info.launch_bound_threads = next_number();
	info.max_cluster_blocks = next_number();
	memset(launch_head, 0, sizeof(launch_head));
	kernel_init(&kernel, &module, &info, 0, launch_head);
}

static void check_count(bool of_clusters)
{
	struct gpu_launch_desc desc = { .size = sizeof(desc),
					.block = { 1, 1, 1 },
					.cluster = { 1, 1, 1 } };
	uint32_t count;

	desc.block[0] = next_number();
	desc.dynamic_shared_bytes = next_number();
	desc.shared_carveout_bytes = next_number();
	if (of_clusters) {
		desc.cluster[0] = next_number();
		desc.cluster[1] = next_number();
		expect_answer(gpu_kernel_max_clusters(&kernel, &desc, &count), 0);
	} else {
		expect_answer(gpu_kernel_max_blocks_per_sm(&kernel, &desc, &count), 0);
	}
	expect_answer(count, next_number());
}

static void check_suggestion(void)
{
	uint32_t max_threads = next_number(), dynamic_bytes = next_number();
	uint32_t threads = 0, blocks = 0;
	int ret = gpu_kernel_suggest_block(&kernel, dynamic_bytes, max_threads, &threads, &blocks);

	expect_answer(threads, next_number());
	expect_answer(blocks, next_number());
	assert_int_equal(ret, threads ? 0 : -ERANGE);
}

static void check_line(const char *keyword)
{
	if (!strcmp(keyword, "gpcs"))
		read_gpcs();
	else if (!strcmp(keyword, "kernel"))
		read_kernel();
	else if (!strcmp(keyword, "suggest"))
		check_suggestion();
	else
		check_count(!strcmp(keyword, "clusters"));
}

void occupancy_is_cudas(void **state)
{
	replay("answers/occupancy.txt", check_line);
}

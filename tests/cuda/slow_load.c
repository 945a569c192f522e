// SPDX-License-Identifier: MIT
/*
 * What other threads can do while the driver library loads or unloads a module. It runs on the
 * model, and overrides libgpu's two calls to start another thread from inside them.
 */
#include <dlfcn.h>
#include <gpu.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include <cuda.h>

#include "harness/harness.h"

#define WATCHDOG_S 60
#define HEAD_START_US 20000

#define REAL(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))
#define OK(call) assert_int_equal(call, CUDA_SUCCESS)

static CUcontext context;
static CUlibrary library;
static atomic_uint load_count;

/* The next load or unload starts this in a thread. */
static struct other {
	CUresult (*call)(void);
	bool must_end_first;
	bool is_started;
	pthread_t thread;
	CUresult result;
} other;

static void *run_other(void *unused)
{
	other.result = cuCtxSetCurrent(context) ?: other.call();
	return NULL;
}

static void start_other(void)
{
	if (!other.call || other.is_started)
		return;
	other.is_started = true;
	assert_int_equal(pthread_create(&other.thread, NULL, run_other, NULL), 0);
	if (other.must_end_first)
		pthread_join(other.thread, NULL);
	else
		usleep(HEAD_START_US);
}

static void finish_other(void)
{
	assert_true(other.is_started);
	if (!other.must_end_first)
		pthread_join(other.thread, NULL);
	OK(other.result);
	other = (struct other){ 0 };
}

int gpu_module_load(struct gpu_device *device, const void *image, size_t size_bytes, uint32_t flags,
		    struct gpu_module **module_out)
{
	load_count++;
	start_other();
	return REAL(gpu_module_load)(device, image, size_bytes, flags, module_out);
}

int gpu_module_unload(struct gpu_module *module)
{
	start_other();
	return REAL(gpu_module_unload)(module);
}

static CUresult launch_from_library(void)
{
	unsigned int value = 1;
	CUdeviceptr word = 0;
	CUkernel kernel = NULL;
	CUresult ret = cuMemAlloc(&word, 4) ?: cuLibraryGetKernel(&kernel, library, "store");

	ret = ret   ?:
		      cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, NULL,
				     (void *[]){ &word, &value }, NULL);
	return ret ?: cuMemFree(word);
}

static CUresult destroy_context(void)
{
	return cuCtxDestroy(context);
}

static int set_up(void **state)
{
	alarm(WATCHDOG_S);
	OK(cuLibraryLoadFromFile(&library, harness_cubin_path("driver/kernels"), NULL, NULL, 0,
				 NULL, NULL, 0));
	OK(cuCtxCreate(&context, NULL, 0, 0));
	load_count = 0;
	return 0;
}

static int tear_down(void **state)
{
	if (context)
		OK(cuCtxDestroy(context));
	OK(cuLibraryUnload(library));
	return 0;
}

static void first_launch_passes_a_load_and_an_unload(void **state)
{
	CUmodule module;

	other = (struct other){ launch_from_library, true };
	OK(cuModuleLoad(&module, harness_cubin_path("driver/kernels")));
	finish_other();
	other = (struct other){ launch_from_library, true };
	OK(cuModuleUnload(module));
	finish_other();
}

static void library_is_loaded_once_into_a_context(void **state)
{
	other.call = launch_from_library;
	OK(launch_from_library());
	finish_other();
	assert_int_equal(load_count, 1);
}

static void context_outlasts_a_load(void **state)
{
	CUmodule module;

	other.call = destroy_context;
	OK(cuLibraryGetModule(&module, library));
	finish_other();
	context = NULL;
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(first_launch_passes_a_load_and_an_unload, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(library_is_loaded_once_into_a_context, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(context_outlasts_a_load, set_up, tear_down),
	};

	setenv("LIBGPU_BACKEND", "model", 1);
	if (cuInit(0))
		return EXIT_FAILURE;
	return cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}

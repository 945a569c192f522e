// SPDX-License-Identifier: MIT
/* Gives a benchmark, which looks up libgpu's calls at run time, the gpu_launch() of no_launch.c. */
#include <gpu.h>
#include <string.h>

void *real_find_symbol(void *library, const char *name) __asm__("__real_find_symbol");
void *wrap_find_symbol(void *library, const char *name) __asm__("__wrap_find_symbol");

void *wrap_find_symbol(void *library, const char *name)
{
	return strcmp(name, "gpu_launch") ? real_find_symbol(library, name) : (void *)gpu_launch;
}

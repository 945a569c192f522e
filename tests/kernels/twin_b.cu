/* SPDX-License-Identifier: MIT */
/* The same name and size as in twin_a.cu, but different code. */
#include "device.h"

KERNEL twin(uint32_t *dst)
{
	dst[global_thread()] = mix(TWIN_B_SALT, global_thread());
}

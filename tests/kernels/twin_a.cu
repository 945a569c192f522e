/* SPDX-License-Identifier: MIT */
/* The same name and size as in twin_b.cu, but different code. */
#include "device.h"

KERNEL twin(uint32_t *dst)
{
	dst[global_thread()] = mix(TWIN_A_SALT, global_thread());
}

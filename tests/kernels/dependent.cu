/* SPDX-License-Identifier: MIT */
/* Kernels written for programmatic launches: each lets the next start before it has done its work. */
#include "device.h"

static __device__ void launch_dependents(void)
{
#if __CUDA_ARCH__ >= 900
	asm volatile("griddepcontrol.launch_dependents;");
#endif
}

KERNEL mix_late(uint32_t *state, uint32_t value)
{
	launch_dependents();
	__nanosleep(5000);
	*state = mix(*state, value);
}

KERNEL hold_late(struct gate *gate)
{
	launch_dependents();
	wait_at_gate(gate);
}

// SPDX-License-Identifier: MIT
/* After a change, run "make cubins" and commit the fatbin too. */

/* Each thread adds one to two words. */
extern "C" __global__ void pass(ulonglong2 *pairs)
{
	ulonglong2 *own = &pairs[(size_t)blockIdx.x * blockDim.x + threadIdx.x];

	*own = make_ulonglong2(own->x + 1, own->y + 1);
}

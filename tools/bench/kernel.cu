// SPDX-License-Identifier: MIT
/* After a change, run "make cubins" and commit the fatbin too. */

/*
 * Not atomic, on purpose: launches that overlap lose additions, and the sum shows it.
 * The first launch starts from zero, so that fresh memory needs no copy before it.
 */
extern "C" __global__ void add(unsigned int *sum, unsigned int amount, unsigned int is_first)
{
	*sum = (is_first ? 0 : *sum) + amount;
}

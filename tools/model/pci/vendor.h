/* SPDX-License-Identifier: MIT */
/*
 * For the assertions that end the model's files. Their figures are what NVIDIA's headers of release
 * 570.144 give, compiled for x86-64; docs/testing.md has the method.
 */
#ifndef MODEL_PCI_VENDOR_H
#define MODEL_PCI_VENDOR_H

#include <stddef.h>

#define VENDOR_SIZE(name, size_bytes) _Static_assert(sizeof(struct name) == (size_bytes), #name)
#define VENDOR_FIELD(name, member, offset, size_bytes)                             \
	_Static_assert(offsetof(struct name, member) == (offset) &&                \
			       sizeof(((struct name *)0)->member) == (size_bytes), \
		       #name "." #member)
#define VENDOR_VALUE(name, value) _Static_assert((name) == (value), #name)

#endif

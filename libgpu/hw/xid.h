/* SPDX-License-Identifier: MIT */
/* An Xid is NVIDIA's number for a kind of fault. Source: nverror.h of open-gpu-kernel-modules. */
#ifndef LIBGPU_HW_XID_H
#define LIBGPU_HW_XID_H

#include <stdbool.h>
#include <stdint.h>

#define XID_EXCEPTION 13
#define XID_MMU_FAULT 31
#define XID_STOPPED 43

/* Whether an instruction of a kernel can cause this Xid. */
static inline bool xid_is_from_kernel(uint32_t xid)
{
	return xid == XID_EXCEPTION || xid == XID_MMU_FAULT || xid == XID_STOPPED;
}

/* Sets the error text to the fault's cause. @va is NULL if the address is unknown. */
void xid_set_error_text(uint32_t xid, const uint64_t *va);
/* The same, with a more precise cause from the caller. */
void xid_set_error_cause(uint32_t xid, const char *cause, const uint64_t *va);

#endif

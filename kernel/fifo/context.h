/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The buffers in which the graphics engine keeps a context. */
#ifndef SKUA_FIFO_CONTEXT_H
#define SKUA_FIFO_CONTEXT_H

#include "gsp/rm.h"
#include "mm/pgtable.h"

struct skua_vm;

/** struct skua_context - One context. The arrays are indexed by &enum skua_ctx_buffer_id. */
struct skua_context {
	/** @kind: which buffers it needs */
	enum skua_ctx_kind kind;
	/** @own: the buffers that it does not share; the others are empty */
	struct skua_backing own[SKUA_CTX_BUFFER_COUNT];
	/** @mapped: the mappings; empty where there is none */
	struct skua_range mapped[SKUA_CTX_BUFFER_COUNT];
	/** @addrs: for the firmware */
	struct skua_ctx_buffer_addr addrs[SKUA_CTX_BUFFER_COUNT];
};

int skua_golden_init(struct skua_device *sdev);
void skua_golden_fini(struct skua_device *sdev);

struct skua_context *skua_context_create(struct skua_vm *vm, enum skua_ctx_kind kind);
void skua_context_destroy(struct skua_context *context, struct skua_vm *vm);
void skua_context_print(const struct skua_context *context, struct drm_printer *p);

#endif

/* SPDX-License-Identifier: MIT */
/* The compute class's inline-to-memory methods, which store data from the push buffer. */
#ifndef MODEL_ENGINES_UPLOAD_H
#define MODEL_ENGINES_UPLOAD_H

#include "model/engines/method.h"

#define UPLOAD_FIRST_ADDRESS 0x180
#define UPLOAD_LAST_ADDRESS 0x1fc

/* Another channel may run between any two methods, so this state is per channel. */
struct upload {
	uint32_t state[CLASS_MAX_METHODS];
	uint32_t lines_left;
	uint32_t done_bytes; /* of the current line */
	uint64_t line_va;
};

extern const struct engine_class model_upload_class;

#endif

/* SPDX-License-Identifier: MIT */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <string.h>

#include "bench/row.h"

enum cuda_choice {
	CUDA_IF_USABLE,
	CUDA_REQUIRED,
	CUDA_NEVER
};

struct options {
	struct target target;
	enum cuda_choice cuda;
	bool requires_cudart;
	const struct row *rows;
	uint32_t seed; /* of the everyday rows' sizes */
	uint32_t features; /* the HAS_ flags of this card and machine */
	bool is_json;
	bool wants_help;
	bool wants_version;
	/* The names of the rows to run, ending in NULL. None means all. */
	char **names;
};

static inline bool is_chosen(char *const *names, const struct row *row)
{
	for (char *const *name = names; *name; name++) {
		if (!strcmp(*name, row->name))
			return true;
	}
	return !names[0];
}

#endif

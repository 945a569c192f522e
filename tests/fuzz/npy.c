// SPDX-License-Identifier: MIT
/* gpu-run's .npy parser. An accepted file must survive a round trip through the writer. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "run/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
	struct array array = { 0 }, again = { 0 };
	size_t written_bytes;
	char *written;
	FILE *file;
	int status;

	if (npy_parse(data, size_bytes, &array))
		return 0;
	assert(array.size_bytes < size_bytes);

	file = open_memstream(&written, &written_bytes);
	assert(file);
	npy_write_header(file, &array);
	fwrite(data + size_bytes - array.size_bytes, 1, array.size_bytes, file);
	fclose(file);

	status = npy_parse((unsigned char *)written, written_bytes, &again);
	assert(!status && again.type == array.type && again.dim_count == array.dim_count);
	assert(!memcmp(again.dims, array.dims, array.dim_count * sizeof(*array.dims)));
	free(written);
	return 0;
}

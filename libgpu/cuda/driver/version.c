// SPDX-License-Identifier: MIT
/* The calls that tell a program which release of the API this is, and find its functions. */
#include "cuda/driver/driver.h"
#include "cuda/driver/entry.h"

cu_result cuDriverGetVersion(int *version_out)
{
	if (version_out)
		*version_out = CU_API_VERSION;
	return require(version_out);
}

cu_result cuGetProcAddress_v2(const char *name, void **function_out, int version, uint64_t flags,
			      unsigned int *status_out)
{
	bool is_known;

	if (!name || !function_out || version > CU_API_VERSION ||
	    flags > (CU_GET_PROC_ADDRESS_LEGACY_STREAM |
		     CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM))
		return CUDA_ERROR_INVALID_VALUE;
	*function_out = entry_find(
		name, version, flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, &is_known);
	if (status_out && *function_out)
		*status_out = CU_GET_PROC_ADDRESS_SUCCESS;
	else if (status_out)
		*status_out = is_known ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT :
					 CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
	return CUDA_SUCCESS;
}

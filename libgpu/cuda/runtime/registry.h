/* SPDX-License-Identifier: MIT */
/* The kernels and variables that a program registered, by their addresses on the host. */
#ifndef LIBGPU_CUDA_RUNTIME_REGISTRY_H
#define LIBGPU_CUDA_RUNTIME_REGISTRY_H

#include "cuda/runtime/call.h"

struct symbol;

/* NULL if no kernel was registered at this address. */
struct symbol *find_kernel(const void *address);
/* The first call for a fatbin hands it to the Driver API, which loads it into each context. */
cu_result load_kernel(struct symbol *symbol, struct cu_function **function_out);

/* An address that is not registered is taken for a kernel's handle, as the Runtime API allows. */
cu_result find_function(const void *address, struct cu_function **function_out);
/* The reverse. */
const void *address_of_function(struct cu_function *function);

cu_result find_variable(const void *address, cu_address *start_out, size_t *size_bytes_out);

#endif

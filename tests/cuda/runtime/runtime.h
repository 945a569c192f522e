/* SPDX-License-Identifier: MIT */
#ifndef TESTS_CUDA_RUNTIME_H
#define TESTS_CUDA_RUNTIME_H

#include "cuda/suite.h"

/* Also asserts that the error became the thread's last one, and clears that. */
void assert_error(const char *file, int line, const char *call, int result, int expected);

#define FAILS(call, error) assert_error(__FILE__, __LINE__, #call, call, cudaError##error)
#define OK(call) assert_error(__FILE__, __LINE__, #call, call, cudaSuccess)

#endif

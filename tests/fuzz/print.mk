# SPDX-License-Identifier: MIT

FUZZ_SOURCES_print := $(addprefix libgpu/core/services/,print_format.c print_ring.c)

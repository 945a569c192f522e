# SPDX-License-Identifier: MIT

$(call objects,libgpu/core/copy/copier.c): libgpu/kernels/copy.cubin
$(BUILD)/tests/rebuilt/libgpu/kernels/copy.cubin: libgpu/kernels/copy_args.h

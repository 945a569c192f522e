# SPDX-License-Identifier: MIT

BLAS := libgpu/cuda/blas
# libcublasLt holds the kernels and all that the two libraries share.
LIBCUBLASLT_OBJS := $(call objects,$(wildcard $(BLAS)/*.c $(BLAS)/lt/*.c $(BLAS)/tuned/*.c))
LIBCUBLAS_OBJS := $(call objects,$(wildcard $(BLAS)/classic/*.c))
LIBCUBLASLT_SOS := $(addprefix $(CUDA_LIB_DIR)/libcublasLt.so.,12 13)
LIBCUBLAS_SOS := $(addprefix $(CUDA_LIB_DIR)/libcublas.so.,12 13)
BLAS_FATBINS := $(wildcard $(BLAS)/*.fatbin $(BLAS)/tuned/*.fatbin)

PRODUCTS += $(LIBCUBLASLT_SOS) $(LIBCUBLAS_SOS)

$(LIBCUBLASLT_OBJS) $(LIBCUBLAS_OBJS): ALL_CFLAGS += $(LIBRARY_CFLAGS)
$(LIBCUBLASLT_OBJS): $(BLAS_FATBINS)
$(addprefix $(BUILD)/tests/rebuilt/,$(BLAS_FATBINS)): $(BLAS)/product.h $(wildcard $(BLAS)/*.cuh)
$(BUILD)/tests/rebuilt/$(BLAS)/simple.fatbin: $(BLAS)/simple.h

# They work only with ours, so their run path comes before LD_LIBRARY_PATH.
$(LIBCUBLASLT_SOS): $(CUDA_LIB_DIR)/libcublasLt.so.%: $(LIBCUBLASLT_OBJS) $(CUDA_LIB_DIR)/libcudart.so.%
$(LIBCUBLAS_SOS): $(CUDA_LIB_DIR)/libcublas.so.%: $(LIBCUBLAS_OBJS) $(CUDA_LIB_DIR)/libcublasLt.so.% \
	$(CUDA_LIB_DIR)/libcudart.so.%
$(LIBCUBLASLT_SOS) $(LIBCUBLAS_SOS): $(call objects,libgpu/cuda/report.c) $(LIBCUDA_SO) $(BLAS)/libcublas.map
	sed 's/@SONAME@/$(@F)/' $(BLAS)/libcublas.map >$(BUILD)/obj/$(@F).map
	$(LINK) -shared -Wl,-soname,$(@F),--version-script=$(BUILD)/obj/$(@F).map \
		-Wl,-Bsymbolic,-z,defs,-z,relro,-z,nodelete,--disable-new-dtags,-rpath,'$$ORIGIN' \
		$(filter %.o,$^) $(filter $(CUDA_LIB_DIR)/%,$^)

include $(wildcard $(BLAS)/tuned/*.mk)

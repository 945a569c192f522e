# SPDX-License-Identifier: MIT

$(BUILD)/tests/cubins/tiles.cubin: tests/kernels/tiles.cu $(wildcard tests/kernels/*.h)
	@mkdir -p $(@D)
	$(NVCC) -cubin -arch=sm_$(SM)a $(NVCC_FLAGS) -o $@ $<

# SPDX-License-Identifier: MIT

UNIT_TESTS += $(addprefix tests/tools/,test_examples.sh test_bench.py test_run.py test_run_files.py)
# nvcc 12.4 cannot compile them all. The tools' tests need the example's.
TEST_FILES += $(if $(CUDA_IS_OLD),$(filter %/matmul_kernel.cubin,$(REBUILT_CUBINS)),$(REBUILT_CUBINS))
TEST_FILES += $(addprefix $(BUILD)/tests/,cubins/run_kernels.cubin \
	libfake-cuda.so example-without-launch)

$(BUILD)/tests/cubins/run_kernels.cubin: tests/tools/run_kernels.cu
	@mkdir -p $(@D)
	$(NVCC) -cubin $(NVCC_ARCH) -o $@ $<

$(BUILD)/tests/libfake-cuda.so: $(call objects,tests/tools/fake_cuda.c) $(LIBGPU_SO)
	$(LINK) -shared $< $(LINK_LIBGPU)

$(BUILD)/tests/example-without-launch: $(EXAMPLE_OBJ) $(call objects,tests/tools/no_launch.c) \
		$(LIBGPU_SO)
	$(LINK) $(filter %.o,$^) $(LINK_LIBGPU)

# One part has compressed machine code, and the other only PTX. The program is read, and never run.
PROGRAM_PARTS := $(addprefix $(BUILD)/tests/cubins/program/,1.o 2.o)
UNIT_TESTS += tests/tools/test_code.py
TEST_FILES += $(BUILD)/tests/two-parts $(BUILD)/tests/two-parts.so

$(BUILD)/tests/cubins/program/1.o: PART_CODE = sm_$(SM)
$(BUILD)/tests/cubins/program/2.o: PART_CODE = compute_$(SM)
$(PROGRAM_PARTS): $(BUILD)/tests/cubins/program/%.o: tests/tools/program.cu
	@mkdir -p $(@D)
	$(NVCC) -c -DPART=$* -gencode arch=compute_$(SM),code=$(PART_CODE) -Xfatbin -compress-all \
		-Xcompiler -fPIC -o $@ $<

$(BUILD)/tests/two-parts: $(PROGRAM_PARTS) $(LIBCUDART_SO) | $(DRIVER_DIR)/toolkit
	$(LINK) $(PROGRAM_PARTS) $(LINK_LIBCUDART) -lstdc++

$(BUILD)/tests/two-parts.so: $(PROGRAM_PARTS)
	$(CC) -shared -o $@ $^

UNIT_TESTS += $(addprefix tests/tools/,test_trace.py test_dump.py test_info.py)
TEST_FILES += $(BUILD)/tests/observed

$(BUILD)/tests/observed: $(call objects,tests/tools/observed.c) $(LIBGPU_SO)
	$(LINK) $< $(LINK_LIBGPU)

# Open MPI takes too long to install for "make check".
.PHONY: check-mpi
check-long: check-mpi
check-mpi:
	@tools/setup/packages.sh install mpi
	+@$(SUBMAKE) WERROR=1 $(MPI_EXAMPLE)
	@BUILD=$(BUILD) tests/run.sh tests/tools/test_mpi.sh

# SPDX-License-Identifier: MIT
# Each directory's build.mk adds its own targets to the lists below.

BUILD ?= build
# "address,undefined" or "thread"; give such a build a BUILD of its own.
SANITIZE ?=
# 1 makes warnings errors.
WERROR ?=
JOBS ?= $(shell nproc)

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
	-Wvla -Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# "core/device/device.h" is under libgpu, "model/model.h" under tools, "harness/harness.h" under tests.
ALL_CPPFLAGS = -D_GNU_SOURCE -Ilibgpu/include -iquote libgpu -iquote tools -iquote tests $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -fPIC -pthread $(WARNINGS) $(SANITIZE_FLAGS) $(CFLAGS)
LINK = mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@
# For the commands that get what is missing and then build: in parallel, and quietly unless V=1.
SUBMAKE = $(MAKE) --no-print-directory $(if $(V),,-s) $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

# The architecture that device code is compiled for. NVCC_GENCODE leaves the PTX out of a fatbin.
SM := 90
NVCC_ARCH := -arch=sm_$(SM)
gencode = $(foreach sm,$(1),-gencode arch=compute_$(sm),code=sm_$(sm))
NVCC_GENCODE := $(call gencode,$(SM))

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# What "make" builds.
PRODUCTS :=
# Test programs: those that need no card, and those that run on every backend.
UNIT_TESTS :=
CONFORMANCE_TESTS :=
# Those that test the kernel module, on a card that is bound to it or in QEMU.
SELFTESTS :=
# Scripts that each boot QEMU.
GUEST_TESTS :=
# What else the tests need.
TEST_FILES :=
# Device code in $(CUBINS), which is built once for each architecture that the tests run on.
TARGET_FILES :=

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

-include tools/model/build.mk
include libgpu/build.mk
include firmware/build.mk tools/setup/module.mk
include tests/build.mk
include $(filter-out tools/model/build.mk,$(wildcard tools/*/build.mk))
include $(wildcard tests/*/build.mk tests/unit/*/build.mk)
include tests/chips.mk tests/check.mk

define HELP
make                build the library and the tools into $(BUILD)/
make run            run the example: on a card if one is usable, else on the model
make install        install under $(PREFIX); make uninstall removes it (PREFIX=..., DESTDIR=...)
make deb            build Debian packages into $(BUILD)/deb/
make manual         write the manual pages into $(BUILD)/man/
make check          run every test that needs no card, check-kernel included
make check-kernel   boot the module in QEMU, and run the selftests and the conformance suite
make check-long     boot it on a debug kernel and on Linux 7.3, and run the long tests there
make check-mutants  take each of the module's safeguards out in turn, and see a test fail
make coverage       report which of the module's lines have run on the debug kernel
make check-chips    run the conformance suite and the selftests as each chip (CHIPS=...)
make check-checker  run the conformance suite under LIBGPU_CHECK, which must find nothing
make check-mpi      run the MPI example under Open MPI, on two model devices
make check-hw       run the conformance suite and the selftests on this machine's card, and write a report
make first-boot     try the module on a card, and pack a report (CARD=<PCI address>)
make module         build $(MODULE) (KDIR=...)
make firmware       find or fetch the firmware, and check it
make install-firmware   put it in $(FIRMWARE_DIR) (DESTDIR=...)
make guest          build what tests/qemu/run.sh needs (GUEST_KERNEL=...)
make lint           check format, style and includes, and run the analysers (LINT_FILES=...)
make format         format the C and CUDA files (LINT_FILES=...)
make test-programs  build the tests without running them
make abi-baseline   freeze what was added to gpu.h
make cubins         compile the committed cubins again
make opcodes        show which opcodes the model decodes, and how often the tests run each
make calibrate      compare the model with this machine's card (SEED=..., PROGRAMS=...)
make fuzz           run each fuzzer for ten minutes (FUZZ_SECONDS=..., FUZZERS=...)
make bench-load     time the loading of 100 and 1,000 kernels
make bench-model    time twelve programs on the model, against scalar C
make bench-runtime  time everyday work under our libraries and NVIDIA's (NVIDIA_LIBS=...)
make clean          remove $(BUILD)/

run, install, deb, lint, module and the checks get what is missing. docs/testing.md lists the variables.
endef

EXAMPLE := $(BUILD)/bin/gpu-example-matmul
EXIT_NO_DEVICE := 77

.PHONY: all run help clean
all: $(PRODUCTS)

run:
	@tools/setup/packages.sh install build
	@echo "Building into $(BUILD)/"
	+@$(SUBMAKE) all
	@$(EXAMPLE); status=$$?; \
	[ $$status = $(EXIT_NO_DEVICE) ] && [ -z "$$LIBGPU_BACKEND" ] || exit $$status; \
	echo "No card is usable, so the example runs on the model (LIBGPU_BACKEND=model)."; \
	LIBGPU_BACKEND=model $(EXAMPLE)

help:
	@: $(info $(HELP))

clean:
	rm -rf $(BUILD)

$(BUILD)/obj/%.o: %.c | $(BUILD)/obj/packages.ok
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<
	$(ANALYSE)

$(BUILD)/obj/packages.ok:
	@tools/setup/packages.sh list build
	@mkdir -p $(@D) && touch $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

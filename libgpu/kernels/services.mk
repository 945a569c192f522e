# SPDX-License-Identifier: MIT

# These functions run inside other modules' kernels. In this mode ptxas keeps to the 24 registers
# that every caller has, and uses no constant bank and no uniform register.
SERVICE_CUBINS := $(patsubst %,libgpu/kernels/%.cubin,assert heap print)
$(addprefix $(BUILD)/tests/rebuilt/,$(SERVICE_CUBINS)): libgpu/kernels/services.h
$(addprefix $(BUILD)/tests/rebuilt/,$(SERVICE_CUBINS)): KERNEL_FLAGS := \
	--keep-device-functions -Xptxas --compile-as-tools-patch

$(call objects,libgpu/core/services/services.c): $(SERVICE_CUBINS)

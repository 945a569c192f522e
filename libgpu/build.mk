# SPDX-License-Identifier: MIT

version_part = $(shell sed -n 's/^.define GPU_VERSION_$(1) //p' libgpu/include/gpu.h)
VERSION := $(call version_part,MAJOR).$(call version_part,MINOR).$(call version_part,PATCH)

LIBGPU_SOURCES := $(filter-out libgpu/cuda/%,$(wildcard libgpu/*/*.c libgpu/*/*/*.c))
LIBGPU_OBJS := $(call objects,$(LIBGPU_SOURCES))
LIBGPU_NEEDS := -ldrm -lelf -ldl -lm
DRM_CPPFLAGS := -Iuapi -isystem $(or $(shell pkg-config --variable=includedir libdrm 2>/dev/null),/usr/include)/libdrm
ALL_CPPFLAGS += $(DRM_CPPFLAGS)
LIBGPU_SO := $(BUILD)/lib/libgpu.so.1
# For programs in a directory beside lib/.
LINK_LIBGPU := $(LIBGPU_SO) -Wl,-rpath,'$$ORIGIN/../lib'
# The library with its inner symbols visible, for tools and unit tests.
LIBGPU_INNER := $(BUILD)/obj/libgpu-inner.a
# For programs linked with it, to find the model. A sanitizer's dlopen() ignores a RUNPATH.
LIBGPU_LDLIBS := $(LIBGPU_NEEDS) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib'

PRODUCTS += $(LIBGPU_SO) $(addprefix $(BUILD)/lib/,libgpu.so libgpu.a pkgconfig/libgpu.pc)

# GCC would clear and copy structures with string instructions, which are slow to start.
STRING_FLAG := -mstringop-strategy=libcall
LIBRARY_CFLAGS := -fno-semantic-interposition \
	$(shell $(CC) $(STRING_FLAG) -E - </dev/null >/dev/null 2>&1 && echo $(STRING_FLAG))
$(LIBGPU_OBJS): ALL_CFLAGS += $(LIBRARY_CFLAGS)

$(LIBGPU_SO) $(BUILD)/lib/libgpu.a $(LIBGPU_INNER): | $(MODEL_PLUGIN)

$(LIBGPU_SO): $(LIBGPU_OBJS) libgpu/libgpu.map
	$(LINK) -shared -Wl,-soname,$(@F),--version-script=libgpu/libgpu.map,-z,relro,-z,nodelete \
		$(LIBGPU_OBJS) $(LIBGPU_NEEDS)

$(BUILD)/lib/libgpu.so: $(LIBGPU_SO)
	ln -sf $(<F) $@

# libgpu.a records its directory, to find the model. So it is made again when the tree has moved.
LIBDIR_STAMP := $(BUILD)/obj/libdir
.PHONY: $(shell realpath -m $(BUILD)/lib | cmp -s - $(LIBDIR_STAMP) || echo $(LIBDIR_STAMP))
$(LIBDIR_STAMP):
	@mkdir -p $(@D) && realpath -m $(BUILD)/lib >$@

# One object with only gpu_* global, so that no inner name collides with a program's.
$(BUILD)/lib/libgpu.a: $(LIBGPU_OBJS) $(LIBDIR_STAMP)
	$(LD) -r -o $(BUILD)/obj/libgpu.o $(LIBGPU_OBJS)
	objcopy --wildcard --keep-global-symbol='gpu_*' $(BUILD)/obj/libgpu.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/libgpu.o
	tools/package/set-libdir.sh $@ "$$(cat $(LIBDIR_STAMP))"

$(LIBGPU_INNER): $(LIBGPU_OBJS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/include/gpu.h: libgpu/include/gpu.h
	install -D -m 644 $< $@

$(BUILD)/lib/pkgconfig/libgpu.pc: libgpu/libgpu.pc.in $(BUILD)/include/gpu.h
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

include $(wildcard libgpu/kernels/*.mk)
include libgpu/cuda/build.mk

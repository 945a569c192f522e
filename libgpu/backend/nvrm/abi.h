/* SPDX-License-Identifier: MIT */
/*
 * The part of the interface of NVIDIA's kernel module that this backend uses. Source:
 * open-gpu-kernel-modules (nv-ioctl.h, nv_escape.h, nvos.h, alloc_channel.h, class/ and ctrl/).
 * branch.c has the sizes that differ by branch. Members that stay zero are named "unused".
 */
#ifndef LIBGPU_NVRM_ABI_H
#define LIBGPU_NVRM_ABI_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#define RM_IOCTL_TYPE 'F'
#define RM_ESCAPE_PIN 0x27
#define RM_ESCAPE_FREE 0x29
#define RM_ESCAPE_CONTROL 0x2a
#define RM_ESCAPE_ALLOC 0x2b
#define RM_ESCAPE_DUPLICATE 0x34
#define RM_ESCAPE_MAP_CPU 0x4e
#define RM_ESCAPE_MAP_GPU 0x57
#define RM_ESCAPE_CARD_INFO 200
#define RM_ESCAPE_REGISTER_FD 201
#define RM_ESCAPE_VERSION 210

#define RM_STATUS_NO_RESOURCES 0x1a
#define RM_STATUS_NO_PERMISSION 0x1b
#define RM_STATUS_INVALID_ADDRESS 0x1e
#define RM_STATUS_NO_MEMORY 0x51

#define RM_CLASS_HOST_MEMORY 0x3e
#define RM_CLASS_VRAM 0x40
#define RM_CLASS_CLIENT 0x41
#define RM_CLASS_VIRTUAL_MEMORY 0x70
#define RM_CLASS_PINNED_PAGES 0x71
#define RM_CLASS_DEVICE 0x80
#define RM_CLASS_SUBDEVICE 0x2080
#define RM_CLASS_RESERVED_ADDRESSES 0x50a0
#define RM_CLASS_DEBUGGER 0x83de
#define RM_CLASS_CONTEXT_SHARE 0x9067
#define RM_CLASS_ADDRESS_SPACE 0x90f1
#define RM_CLASS_CHANNEL_GROUP 0xa06c

#define RM_ENGINE_COMPUTE 1
#define RM_ENGINE_COPY0 9 /* the next nine follow it */

/* Escapes */

#define RM_MAX_CARDS 32

struct rm_card_info {
	uint8_t valid;
	uint32_t pci_domain;
	uint8_t pci_bus;
	uint8_t pci_slot;
	uint8_t pci_function;
	uint16_t pci_vendor_id;
	uint16_t pci_device_id;
	uint32_t gpu_id;
	uint16_t unused_interrupt;
	uint64_t unused_bars[3];
	uint64_t bar1_bytes;
	uint32_t minor;
	uint32_t unused[3];
};

#define RM_VERSION_QUERY '2'

struct rm_version {
	uint32_t command;
	uint32_t reply;
	char text[64];
};

struct rm_alloc {
	uint32_t client;
	uint32_t parent;
	uint32_t handle;
	uint32_t class;
	uint64_t params;
	uint64_t unused_rights;
	uint32_t params_bytes;
	uint32_t unused_flags;
	uint32_t status;
};

struct rm_free {
	uint32_t client;
	uint32_t parent;
	uint32_t handle;
	uint32_t status;
};

struct rm_duplicate {
	uint32_t client;
	uint32_t parent;
	uint32_t handle;
	uint32_t source_client;
	uint32_t source;
	uint32_t unused_flags;
	uint32_t status;
};

struct rm_control {
	uint32_t client;
	uint32_t handle;
	uint32_t command;
	uint32_t unused_flags;
	uint64_t params;
	uint32_t params_bytes;
	uint32_t status;
};

#define RM_PIN_NONCONTIGUOUS (1u << 4)
#define RM_PIN_CPU_CACHED (1u << 12)
#define RM_PIN_NO_CPU_MAP (1u << 30)

struct rm_pin {
	uint32_t client;
	uint32_t parent;
	uint32_t handle;
	uint32_t class;
	uint32_t flags;
	uint64_t cpu_address;
	uint64_t last_offset;
	uint32_t status;
	uint32_t padding;
	int32_t fd;
};

struct rm_map_cpu {
	uint32_t client;
	uint32_t device;
	uint32_t memory;
	uint64_t offset;
	uint64_t size_bytes;
	uint64_t cookie;
	uint32_t status;
	uint32_t flags;
	int32_t fd;
};

#define RM_MAP_GPU_READ_ONLY (1u << 0)
#define RM_MAP_GPU_SNOOP (1u << 4)
#define RM_MAP_GPU_SMALL_PAGES (1u << 8)
#define RM_MAP_GPU_BIG_PAGES (2u << 8)
#define RM_MAP_GPU_FIXED (1u << 15)

struct rm_map_gpu_head {
	uint32_t client;
	uint32_t device;
	uint32_t virtual_memory;
	uint32_t memory;
	uint64_t offset;
	uint64_t size_bytes;
	uint32_t flags;
	uint32_t unused_flags2; /* padding before 580 */
};

struct rm_map_gpu_535 {
	struct rm_map_gpu_head head;
	uint64_t va;
	uint32_t status;
};

struct rm_map_gpu_580 {
	struct rm_map_gpu_head head;
	uint32_t unused_kind;
	uint64_t va;
	uint32_t status;
};

/* Parameters of classes */

struct rm_device_params {
	uint32_t instance;
	uint32_t share_client;
	uint64_t unused[6];
};

struct rm_address_space_params {
	uint64_t unused[7];
};

struct rm_virtual_memory_params {
	uint64_t unused_range[2];
	uint32_t address_space;
};

struct rm_usermode_params {
	uint8_t through_bar1;
	uint8_t unused_privileged;
};

#define RM_USERMODE_BYTES 0x10000
#define RM_USERMODE_DOORBELL 0x90

#define RM_MEMORY_FIXED_ADDRESS (1u << 4)
#define RM_MEMORY_FORCE_ALIGNMENT (1u << 8)
#define RM_MEMORY_VIRTUAL (1u << 19)
#define RM_MEMORY_BIG_PAGES (2u << 23)
#define RM_MEMORY_HUGE_PAGES (3u << 23)
#define RM_MEMORY_IN_HOST (1u << 25)
#define RM_MEMORY_CONTIGUITY (3u << 27)
#define RM_MEMORY_NONCONTIGUOUS (1u << 27)
#define RM_MEMORY_CONTIGUOUS (2u << 27)
#define RM_MEMORY_PREFER_CONTIGUOUS (3u << 27)
#define RM_MEMORY_CPU_CACHED (1u << 29)
#define RM_MEMORY_WRITE_COMBINED (2u << 29)
#define RM_MEMORY2_GPU_CACHED (1u << 2)
#define RM_MEMORY2_GPU_UNCACHED (2u << 2)
#define RM_MEMORY2_HUGE_IS_2MIB (1u << 20)

struct rm_memory_params {
	uint32_t owner;
	uint32_t unused_type;
	uint32_t flags;
	uint32_t unused_shape[3];
	uint32_t attributes;
	uint32_t attributes2;
	uint64_t unused_placement[4];
	uint64_t size_bytes;
	uint64_t alignment;
	uint64_t va;
	uint32_t unused_results[5];
	uint32_t address_space;
	uint64_t unused[2];
};

struct rm_group_params {
	uint32_t unused_notifiers[2];
	uint32_t address_space;
	uint32_t engine;
	uint32_t unused;
};

#define RM_CONTEXT_SHARE_ASYNC 1

struct rm_context_share_params {
	uint32_t address_space;
	uint32_t flags;
	uint32_t unused;
};

#define RM_CHANNEL_DENY_PHYSICAL_COPIES (1u << 7)
#define RM_CHANNEL_DENY_PRIVILEGE (1u << 22)

struct rm_channel_head {
	uint32_t error_notifier;
	uint32_t unused_buffer;
	uint64_t ring_va;
	uint32_t ring_entries;
	uint32_t flags;
	uint32_t context_share;
	uint32_t unused_address_space;
};

struct rm_channel_tail {
	uint64_t userd_offset[8];
	uint32_t engine;
	uint32_t unused[59];
};

struct rm_channel_params_535 {
	struct rm_channel_head head;
	uint32_t userd_memory[8];
	struct rm_channel_tail tail;
};

struct rm_channel_params_610 {
	struct rm_channel_head head;
	uint32_t unused_address_space;
	uint32_t userd_memory[8];
	struct rm_channel_tail tail;
};

#define RM_USERD_BYTES 512
#define RM_USERD_GP_PUT 0x8c

struct rm_copy_params {
	uint32_t version;
	uint32_t engine;
};

struct rm_debugger_params {
	uint32_t unused;
	uint32_t client;
	uint32_t compute;
};

/* The module writes this when it kills a channel, the status last. */
struct rm_error_notifier {
	uint64_t time_ns;
	uint32_t xid;
	uint16_t engine;
	uint16_t status;
};

/* Controls */

#define RM_CONTROL_GPU_ID_INFO 0x00000205

struct rm_gpu_id_info {
	uint32_t gpu_id;
	uint32_t unused_flags;
	uint32_t device_instance;
	uint32_t unused[5];
};

#define RM_CONTROL_EXPORT 0x00003d05
#define RM_CONTROL_IMPORT 0x00003d06
#define RM_CONTROL_EXPORT_INFO 0x00003d08
#define RM_SHARED_OBJECT 1

struct rm_shared_object {
	uint32_t type;
	uint32_t device;
	uint32_t parent;
	uint32_t handle;
};

struct rm_export {
	struct rm_shared_object object;
	int32_t fd; /* a fresh control file */
	uint32_t unused_flags;
};

struct rm_import {
	int32_t fd;
	struct rm_shared_object object;
};

struct rm_export_info {
	int32_t fd;
	uint32_t device_instance;
	uint32_t unused[18];
};

#define RM_CONTROL_SURFACE_INFO 0x00410110
#define RM_SURFACE_PAGES 0x07 /* of 4 KiB */

struct rm_surface_info {
	uint32_t count;
	uint64_t items; /* of struct rm_info */
};

#define RM_CONTROL_GPU_NAME 0x20800110

struct rm_gpu_name {
	uint32_t unused_encoding;
	char text[128];
};

#define RM_CONTROL_GPU_ENGINES 0x20800170
#define RM_ENGINE_COPY9 18

#define RM_PREEMPTION_SET_COMPUTE 1
#define RM_PREEMPT_BETWEEN_BLOCKS 1

struct rm_preemption {
	uint32_t flags;
	uint32_t group;
	uint32_t unused_graphics_mode;
	uint32_t compute_mode;
	uint64_t unused_route[2];
};

struct rm_gpu_engines {
	uint32_t count;
	uint32_t types[84];
};

#define RM_CONTROL_COPY_CAPS 0x20802a03
#define RM_COPY_IS_OF_GRAPHICS 1

struct rm_copy_caps {
	uint32_t engine;
	uint8_t flags;
	uint8_t unused_flags;
};

#define RM_CONTROL_GPU_UUID 0x2080014a

struct rm_gpu_uuid {
	uint32_t unused_index;
	uint32_t unused_format;
	uint32_t length;
	char text[256];
};

#define RM_CONTROL_ARCH_INFO 0x20801701

struct rm_arch_info {
	uint32_t architecture;
	uint32_t implementation;
	uint32_t unused[2];
};

/* These two controls take a count and a list, in a block whose size they insist on. */
#define RM_CONTROL_GRAPHICS_INFO 0x20801228
#define RM_GRAPHICS_GPC_COUNT 0x07
#define RM_GRAPHICS_TPC_COUNT 0x09
#define RM_GRAPHICS_MAX_GPCS 0x14
#define RM_GRAPHICS_MAX_TPCS_PER_GPC 0x17
#define RM_CONTROL_MEMORY_INFO 0x20801303
#define RM_MEMORY_HEAP_KIB 0x09
#define RM_MEMORY_FREE_KIB 0x16
#define RM_MEMORY_L2_BYTES 0x1b

struct rm_info {
	uint32_t key;
	uint32_t value;
};

struct rm_info_list {
	uint32_t count;
	struct rm_info items[128];
};

/* An entry for each SM, of which the branches have different lengths, then their count. */
#define RM_CONTROL_SM_ORDER 0x2080121b
#define RM_CONTROL_PREEMPTION 0x20801210
#define RM_SM_ORDER_ENTRIES 512
#define RM_SM_ORDER_MAX_FIELDS 9 /* of 16 bits, in an entry */
#define RM_SM_ORDER_VIRTUAL_GPC 4 /* the field */
#define RM_SM_ORDER_TAIL_FIELDS 12

#define RM_CONTROL_MMU_FAULT_INFO 0x906f0106

struct rm_mmu_fault_info {
	uint32_t address_high;
	uint32_t address_low;
	uint32_t unused_type;
	char text[32];
	uint64_t unused_programs[7];
};

#define RM_CONTROL_SM_ERRORS 0x83de030c
#define RM_SM_ERRORS_PER_CALL 100

struct rm_sm_error {
	uint32_t sm_status;
	uint32_t warp_status;
	uint32_t unused_low_pc;
	uint32_t unused_masks[2];
	uint64_t address;
	uint64_t pc;
	uint32_t unused_cluster[2];
};

struct rm_sm_errors {
	uint32_t channel;
	uint32_t count;
	struct rm_sm_error sms[RM_SM_ERRORS_PER_CALL];
	uint32_t unused_mmu_fault[3];
	uint32_t first_sm;
};

#define RM_CONTROL_SCHEDULE_GROUP 0xa06c0101

struct rm_schedule {
	uint8_t enable;
	uint8_t unused_skips[2];
};

#define RM_CONTROL_SUBMIT_TOKEN 0xc36f0108

static_assert(sizeof(struct rm_card_info) == 72, "nv_ioctl_card_info_t");
static_assert(offsetof(struct rm_card_info, minor) == 56, "nv_ioctl_card_info_t");
static_assert(sizeof(struct rm_alloc) == 48, "NVOS64_PARAMETERS");
static_assert(sizeof(struct rm_control) == 32, "NVOS54_PARAMETERS");
static_assert(sizeof(struct rm_pin) == 56, "nv_ioctl_nvos02_parameters_with_fd");
static_assert(sizeof(struct rm_map_cpu) == 56, "nv_ioctl_nvos33_parameters_with_fd");
static_assert(sizeof(struct rm_map_gpu_535) == 56, "NVOS46_PARAMETERS");
static_assert(sizeof(struct rm_map_gpu_580) == 64, "NVOS46_PARAMETERS");
static_assert(sizeof(struct rm_duplicate) == 28, "NVOS55_PARAMETERS");
static_assert(sizeof(struct rm_export_info) == 80,
	      "NV0000_CTRL_OS_UNIX_GET_EXPORT_OBJECT_INFO_PARAMS");
static_assert(sizeof(struct rm_preemption) == 32,
	      "NV2080_CTRL_GR_SET_CTXSW_PREEMPTION_MODE_PARAMS");
static_assert(sizeof(struct rm_device_params) == 56, "NV0080_ALLOC_PARAMETERS");
static_assert(sizeof(struct rm_memory_params) == 128, "NV_MEMORY_ALLOCATION_PARAMS");
static_assert(sizeof(struct rm_channel_params_535) == 368, "NV_CHANNEL_ALLOC_PARAMS");
static_assert(sizeof(struct rm_channel_params_610) == 376, "NV_CHANNEL_ALLOC_PARAMS");
static_assert(sizeof(struct rm_mmu_fault_info) == 104, "NV906F_CTRL_GET_MMU_FAULT_INFO_PARAMS");
static_assert(sizeof(struct rm_sm_errors) == 4824, "NV83DE_CTRL_DEBUG_READ_ALL_SM_ERROR_STATES");

#endif

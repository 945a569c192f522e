/* SPDX-License-Identifier: MIT */
/*
 * How an IPC handle becomes a file. A process that has exported anything listens on an abstract
 * socket with a random name, and a thread gives the file to any process of the same user that
 * knows the export's secret.
 */
#ifndef LIBGPU_CORE_MEMORY_IPC_SOCKET_H
#define LIBGPU_CORE_MEMORY_IPC_SOCKET_H

#include "core/device/device.h"
#include "core/memory/tree.h"

/* Unlikely numbers, which tell a handle from other bytes. */
enum ipc_kind {
	IPC_MEMORY = 0x6d757067,
	IPC_EVENT = 0x65757067,
};

/* What a struct gpu_ipc_handle holds. */
struct ipc_handle {
	uint64_t kind;
	uint64_t process; /* the name of its socket */
	uint64_t number;
	uint64_t secret[2];
	uint64_t offset_bytes; /* of an event, in its process's file */
};

/* What an importer gets beside the file. */
struct ipc_grant {
	uint64_t offset_bytes;
	uint64_t mapped_bytes;
	uint64_t size_bytes;
	int64_t pid; /* the exporter's, or zero if the importer's namespace does not have it */
};

struct ipc_export {
	struct tree_node node;
	struct ipc_handle handle;
	/* Makes a file, which the caller closes. It runs on the socket's thread, under its lock. */
	int (*open)(struct ipc_export *export, struct ipc_grant *grant_out, int *fd_out);
};

/* Fills in the handle, but for its offset. The export's open() must be set. */
int ipc_publish(struct ipc_export *export, enum ipc_kind kind);
/* On return its open() no longer runs. */
void ipc_withdraw(struct ipc_export *export);
/* Asks the exporter for a file. It waits no longer than the device's stall timeout. */
int ipc_fetch(struct gpu_device *device, const struct gpu_ipc_handle *handle, enum ipc_kind kind,
	      struct ipc_grant *grant_out, int *fd_out);

/* This process's name, by which others can tell that it lives. */
int ipc_own_name(uint64_t *process_out);
bool ipc_process_has_ended(uint64_t process);

#endif

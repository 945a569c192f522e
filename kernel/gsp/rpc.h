/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Calls to the firmware. The caller of each function holds skua_gsp.lock. */
#ifndef SKUA_GSP_RPC_H
#define SKUA_GSP_RPC_H

#include <linux/types.h>

struct skua_gsp;

int skua_rpc_post(struct skua_gsp *gsp, u32 function, const void *payload, size_t size);
int skua_rpc_call(struct skua_gsp *gsp, u32 function, const void *payload, size_t size);
int skua_rpc_query(struct skua_gsp *gsp, u32 function, void *payload, size_t size);

int skua_rpc_alloc(struct skua_gsp *gsp, u32 client, u32 parent, u32 handle, u32 class,
		   const void *params, size_t size);
int skua_rpc_control(struct skua_gsp *gsp, u32 client, u32 handle, u32 command, const void *params,
		     size_t size);
int skua_rpc_get_info(struct skua_gsp *gsp, u32 command, void *params, size_t size);
bool skua_rpc_declined(struct skua_gsp *gsp, int ret);
int skua_rpc_free(struct skua_gsp *gsp, u32 client, u32 handle);

int skua_rpc_wait_ready(struct skua_gsp *gsp, unsigned int timeout_ms);
void skua_rpc_drain(struct skua_gsp *gsp);

#endif

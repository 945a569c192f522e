/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Everything that needs the running firmware: memory, channels and the files that use them. */
#ifndef SKUA_RUNTIME_H
#define SKUA_RUNTIME_H

struct skua_device;

int skua_runtime_init(struct skua_device *sdev);
void skua_runtime_unplug(struct skua_device *sdev);
int skua_runtime_start(struct skua_device *sdev);
void skua_runtime_stop(struct skua_device *sdev);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* skua_device_wedge() is declared in device.h. */
#ifndef SKUA_WEDGE_H
#define SKUA_WEDGE_H

struct skua_device;

int skua_wedge_init(struct skua_device *sdev);
void skua_wedge_finish(struct skua_device *sdev);

#endif

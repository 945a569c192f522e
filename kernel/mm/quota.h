/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Limits the host buffers of one user, over all files and cards. */
#ifndef SKUA_MM_QUOTA_H
#define SKUA_MM_QUOTA_H

struct skua_charge;
struct skua_device;

struct skua_charge *skua_charge_create(struct skua_device *sdev, unsigned long pages);
struct skua_charge *skua_charge_get(struct skua_charge *charge);
void skua_charge_put(struct skua_charge *charge);

#endif

/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SKUA_IRQ_H
#define SKUA_IRQ_H

struct skua_device;

int skua_irq_init(struct skua_device *sdev);
int skua_irq_start(struct skua_device *sdev);
void skua_irq_stop(struct skua_device *sdev);

#endif

/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_CORE_DEVICE_VISIBLE_H
#define LIBGPU_CORE_DEVICE_VISIBLE_H

#include "backend/backend.h"

/* Keeps the cards that LIBGPU_VISIBLE_DEVICES names, in its order. Returns how many, or fails. */
int visible_select(struct backend_card cards[BACKEND_MAX_CARDS], int count);

#endif

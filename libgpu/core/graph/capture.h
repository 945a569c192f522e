/* SPDX-License-Identifier: MIT */
/* Recording streams into a graph. */
#ifndef LIBGPU_CORE_GRAPH_CAPTURE_H
#define LIBGPU_CORE_GRAPH_CAPTURE_H

#include "core/device/hooks.h"

extern const struct capture_hooks capture_hooks;

#endif

/* SPDX-License-Identifier: MIT */
#ifndef LIBGPU_BACKEND_MODEL_PLUGIN_H
#define LIBGPU_BACKEND_MODEL_PLUGIN_H

#include "model/plugin.h"

/* Constant once model_plugin_load() has succeeded. The plug-in is never unloaded. */
extern const struct model_ops *model_plugin;

/* Fails with -ENOTSUP if the plug-in is missing or of another version. */
int model_plugin_load(void);

#endif

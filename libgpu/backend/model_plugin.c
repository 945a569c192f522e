// SPDX-License-Identifier: MIT
/*
 * Finds and loads the model. A setuid program never gets here: only LIBGPU_BACKEND chooses the
 * model, and it is read with secure_getenv().
 */
#include "backend/model_plugin.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/error.h"

#define PATH_BYTES (PATH_MAX + NAME_MAX + 1)

/*
 * Where libgpu.a was built or installed: tools/package/set-libdir.sh replaces the section. It is
 * empty in libgpu.so. Assembly keeps the compiler from knowing the contents.
 */
__asm__(".pushsection .libgpu_libdir, \"a\"\n"
	"static_libdir: .byte 0\n"
	".popsection");
extern const char static_libdir[] __attribute__((visibility("hidden")));

/* Defined only in a program that is linked with libskua-model.a. */
extern const struct model_ops libgpu_model_ops __attribute__((weak));

const struct model_ops *model_plugin;

/* The directory of libgpu.so.1, after symbolic links. False if libgpu is linked statically. */
static bool find_shared_libdir(char libdir[PATH_MAX])
{
	char origin[PATH_MAX], library[PATH_BYTES];
	struct link_map *map;
	Dl_info info;

	/* The origin is absolute. l_name may be relative to an earlier working directory. */
	if (*static_libdir || !dladdr1(&model_plugin, &info, (void **)&map, RTLD_DL_LINKMAP) ||
	    !*map->l_name || dlinfo(map, RTLD_DI_ORIGIN, origin))
		return false;
	snprintf(library, sizeof(library), "%s/%s", origin, basename(map->l_name));
	if (!realpath(library, libdir))
		return false;
	*strrchr(libdir, '/') = '\0';
	return true;
}

static int open_plugin(void **plugin_out)
{
	char libdir[PATH_MAX], path[PATH_BYTES];
	bool is_shared = find_shared_libdir(libdir);
	bool use_path;
	Dl_info info;

	/* With -static, dladdr() fails, and a plug-in would crash when it starts a thread. */
	if (!dladdr(&model_plugin, &info))
		return fail(
			-ENOTSUP,
			"a program linked with -static cannot load the model: link it with -lskua-model too");
	snprintf(path, PATH_BYTES, "%s/" MODEL_PLUGIN_FILE, is_shared ? libdir : static_libdir);
	/* A static program may have moved to another machine: the dynamic linker searches there. */
	use_path = is_shared || (*static_libdir && !access(path, F_OK));
	*plugin_out = dlopen(use_path ? path : MODEL_PLUGIN_FILE, RTLD_NOW | RTLD_LOCAL);
	if (!*plugin_out)
		return fail(
			-ENOTSUP,
			"cannot load the model (%s): install %s, which comes with libgpu (package libgpu1)%s",
			dlerror(), path,
			is_shared ? "" : ", or add its directory to LD_LIBRARY_PATH");
	return 0;
}

static bool is_this_version(const struct model_ops *ops)
{
	return ops && ops->version == MODEL_PLUGIN_VERSION && ops->size_bytes == sizeof(*ops);
}

static int load_ops(const struct model_ops **ops_out)
{
	const struct model_ops *ops;
	struct link_map *map;
	void *plugin;
	int ret = open_plugin(&plugin);

	if (ret)
		return ret;
	ops = dlsym(plugin, MODEL_PLUGIN_SYMBOL);
	if (is_this_version(ops)) {
		*ops_out = ops;
		return 0;
	}
	ret = fail(
		-ENOTSUP,
		"%s is from another version of libgpu: install the one that came with this version, or link a static program again",
		dlinfo(plugin, RTLD_DI_LINKMAP, &map) ? MODEL_PLUGIN_FILE : map->l_name);
	dlclose(plugin);
	return ret;
}

int model_plugin_load(void)
{
	const struct model_ops *ops = &libgpu_model_ops, *unset = NULL;

	if (__atomic_load_n(&model_plugin, __ATOMIC_ACQUIRE))
		return 0;
	if (!is_this_version(ops)) {
		int ret = load_ops(&ops);

		if (ret)
			return ret;
	}
	/* Threads that race here found the same table. Only the first stores it. */
	__atomic_compare_exchange_n(&model_plugin, &unset, ops, false, __ATOMIC_ACQ_REL,
				    __ATOMIC_ACQUIRE);
	return 0;
}

// SPDX-License-Identifier: MIT
/* The hooks by which nvcc's constructors register code. They run before main(), and load nothing. */
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "cuda/runtime/registry.h"

/* Neither is ever freed: a destructor may still launch through the handle that nvcc's code keeps. */
struct binary {
	const struct rt_wrapper *wrapper; /* NULL once it is unregistered */
	struct cu_library *library;
	struct symbol *symbols;
	struct binary *next;
};

struct symbol {
	const void *address;
	const char *name;
	bool is_kernel;
	struct cu_kernel *_Atomic kernel;
	struct binary *binary;
	struct symbol *next;
};

/* Guards all but a symbol's kernel. Launches through <<<>>> take it only the first time. */
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct binary *binaries;
static void *symbol_tree;

static int compare_addresses(const void *a, const void *b)
{
	uintptr_t first = (uintptr_t)((const struct symbol *)a)->address;
	uintptr_t second = (uintptr_t)((const struct symbol *)b)->address;

	return (first > second) - (first < second);
}

static struct symbol *find_symbol(const void *address, bool is_kernel)
{
	struct symbol key = { .address = address }, *symbol = NULL, **found;

	pthread_rwlock_rdlock(&lock);
	found = tfind(&key, &symbol_tree, compare_addresses);
	if (found && (*found)->is_kernel == is_kernel)
		symbol = *found;
	pthread_rwlock_unlock(&lock);
	return symbol;
}

static cu_result load_library(struct binary *binary, struct cu_library **library_out)
{
	unsigned int option = CU_LIBRARY_BINARY_IS_PRESERVED;
	void *value = (void *)1;
	/* Without a context, the Driver API would open one of its own to read the code. */
	cu_result error = check_context();

	if (error)
		return error;
	pthread_rwlock_wrlock(&lock);
	if (!binary->wrapper)
		error = rt_CudartUnloading;
	else if (binary->wrapper->magic != RT_WRAPPER_MAGIC)
		error = rt_InvalidKernelImage;
	else if (!binary->library)
		error = cuLibraryLoadData(&binary->library, binary->wrapper->fatbin, NULL, NULL, 0,
					  &option, &value, 1);
	if (error == rt_NoKernelImageForDevice && binary->wrapper->version == RT_WRAPPER_LINKED)
		unsupported("linking -rdc code at run time (build it with -arch=sm_90)");
	*library_out = binary->library;
	pthread_rwlock_unlock(&lock);
	return error;
}

struct symbol *find_kernel(const void *address)
{
	return find_symbol(address, true);
}

cu_result load_kernel(struct symbol *symbol, struct cu_function **function_out)
{
	struct cu_kernel *kernel = symbol ? symbol->kernel : NULL;
	struct cu_library *library;
	cu_result error = symbol ? 0 : rt_InvalidDeviceFunction;

	if (symbol && !kernel) {
		error = load_library(symbol->binary, &library) ?:
				cuLibraryGetKernel(&kernel, library, symbol->name);
		if (!error)
			symbol->kernel = kernel;
	}
	*function_out = (struct cu_function *)kernel;
	return error;
}

cu_result find_function(const void *address, struct cu_function **function_out)
{
	struct symbol *symbol = find_kernel(address);

	*function_out = (struct cu_function *)address;
	return symbol || !address ? load_kernel(symbol, function_out) : 0;
}

static bool has_function(const struct symbol *symbol, const struct cu_function *function)
{
	struct cu_kernel *kernel = symbol->kernel;
	struct cu_function *loaded;

	return kernel && ((const void *)kernel == function ||
			  (!cuKernelGetFunction(&loaded, kernel) && loaded == function));
}

const void *address_of_function(struct cu_function *function)
{
	const void *address = function;

	pthread_rwlock_rdlock(&lock);
	for (struct binary *binary = binaries; binary; binary = binary->next) {
		for (struct symbol *symbol = binary->symbols; symbol; symbol = symbol->next) {
			if (has_function(symbol, function))
				address = symbol->address;
		}
	}
	pthread_rwlock_unlock(&lock);
	return address;
}

cu_result find_variable(const void *address, cu_address *start_out, size_t *size_bytes_out)
{
	struct symbol *symbol = find_symbol(address, false);
	struct cu_library *library;
	cu_result error = symbol ? load_library(symbol->binary, &library) : rt_InvalidSymbol;

	error = error ?: cuLibraryGetGlobal(start_out, size_bytes_out, library, symbol->name);
	return error == CUDA_ERROR_NOT_FOUND ? rt_InvalidSymbol : error;
}

/* A hook cannot fail. With no memory, the symbol stays unregistered and using it fails. */
static void add_symbol(struct binary *binary, const void *address, const char *name, bool is_kernel)
{
	struct symbol *symbol = binary ? malloc(sizeof(*symbol)) : NULL;

	if (!symbol)
		return;
	pthread_rwlock_wrlock(&lock);
	*symbol = (struct symbol){ address, name, is_kernel, NULL, binary, binary->symbols };
	binary->symbols = symbol;
	/* If the linker merged a template's host stubs, the first one registered is used. */
	tsearch(symbol, &symbol_tree, compare_addresses);
	pthread_rwlock_unlock(&lock);
}

EXPORT(struct binary *, __cudaRegisterFatBinary, const struct rt_wrapper *wrapper)
{
	struct binary *binary = malloc(sizeof(*binary));

	if (!binary)
		return NULL;
	pthread_rwlock_wrlock(&lock);
	*binary = (struct binary){ .wrapper = wrapper, .next = binaries };
	binaries = binary;
	pthread_rwlock_unlock(&lock);
	return binary;
}

/* These two get more arguments, which only repeat what is in the cubin. */
EXPORT(void, __cudaRegisterFunction, struct binary *binary, const void *address, const char *unused,
       const char *name)
{
	add_symbol(binary, address, name, true);
}

EXPORT(void, __cudaRegisterVar, struct binary *binary, const void *address, const char *unused,
       const char *name)
{
	add_symbol(binary, address, name, false);
}

EXPORT(void, __cudaRegisterManagedVar, void)
{
	unsupported("a __managed__ variable");
}

EXPORT(void, __cudaRegisterFatBinaryEnd, struct binary *binary)
{
}

/* Called before the host uses a managed variable. Returns whether it can. */
EXPORT(char, __cudaInitModule, struct binary *binary)
{
	set_last_error(unsupported("a __managed__ variable"));
	return false;
}

/* At exit, or when a shared object is unloaded. */
EXPORT(void, __cudaUnregisterFatBinary, struct binary *binary)
{
	if (!binary)
		return;
	pthread_rwlock_wrlock(&lock);
	for (struct symbol *symbol = binary->symbols; symbol; symbol = symbol->next) {
		struct symbol **found = tfind(symbol, &symbol_tree, compare_addresses);

		if (found && *found == symbol)
			tdelete(symbol, &symbol_tree, compare_addresses);
		symbol->kernel = NULL;
	}
	if (binary->library)
		cuLibraryUnload(binary->library);
	binary->library = NULL;
	binary->wrapper = NULL;
	pthread_rwlock_unlock(&lock);
}

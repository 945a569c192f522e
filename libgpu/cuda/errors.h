/* SPDX-License-Identifier: MIT */
/* The Driver API's results. Names and numbers are from NVIDIA's reference, release 13.0. */
#ifndef LIBGPU_CUDA_ERRORS_H
#define LIBGPU_CUDA_ERRORS_H

/* clang-format off */
#define FOR_EACH_CUDA_ERROR(X) \
	X(INVALID_VALUE, 1, "an argument is wrong") \
	X(OUT_OF_MEMORY, 2, "there is not enough memory") \
	X(NOT_INITIALIZED, 3, "cuInit() has not succeeded in this process") \
	X(DEINITIALIZED, 4, "the library is shutting down") \
	X(PROFILER_DISABLED, 5, "profiling is off for this run") \
	X(PROFILER_NOT_INITIALIZED, 6, "the profiler has not been set up") \
	X(PROFILER_ALREADY_STARTED, 7, "the profiler is running already") \
	X(PROFILER_ALREADY_STOPPED, 8, "the profiler is not running") \
	X(STUB_LIBRARY, 34, "the library that was loaded is only for linking") \
	X(CALL_REQUIRES_NEWER_DRIVER, 36, "the driver is too old for this call") \
	X(DEVICE_UNAVAILABLE, 46, "the GPU cannot be used now") \
	X(NO_DEVICE, 100, "no usable GPU was found") \
	X(INVALID_DEVICE, 101, "there is no GPU with this number") \
	X(DEVICE_NOT_LICENSED, 102, "the GPU lacks a licence") \
	X(INVALID_IMAGE, 200, "the image is damaged, or is no GPU code") \
	X(INVALID_CONTEXT, 201, "no context is current, or the one given is not usable") \
	X(CONTEXT_ALREADY_CURRENT, 202, "this context is the current one already") \
	X(MAP_FAILED, 205, "the resource could not be mapped") \
	X(UNMAP_FAILED, 206, "the resource could not be unmapped") \
	X(ARRAY_IS_MAPPED, 207, "the array is still mapped") \
	X(ALREADY_MAPPED, 208, "the resource was mapped before") \
	X(NO_BINARY_FOR_GPU, 209, "the image holds no code that this GPU can run") \
	X(ALREADY_ACQUIRED, 210, "the resource was acquired before") \
	X(NOT_MAPPED, 211, "the resource has no mapping") \
	X(NOT_MAPPED_AS_ARRAY, 212, "the resource's mapping is no array") \
	X(NOT_MAPPED_AS_POINTER, 213, "the resource's mapping is no pointer") \
	X(ECC_UNCORRECTABLE, 214, "memory had an error that ECC could not mend") \
	X(UNSUPPORTED_LIMIT, 215, "this GPU has no such limit") \
	X(CONTEXT_ALREADY_IN_USE, 216, "another thread holds the context") \
	X(PEER_ACCESS_UNSUPPORTED, 217, "these GPUs cannot reach each other's memory") \
	X(INVALID_PTX, 218, "the PTX did not compile") \
	X(INVALID_GRAPHICS_CONTEXT, 219, "the graphics context is not usable") \
	X(NVLINK_UNCORRECTABLE, 220, "NVLink had an error that could not be mended") \
	X(JIT_COMPILER_NOT_FOUND, 221, "PTX needs ptxas, which was not found") \
	X(UNSUPPORTED_PTX_VERSION, 222, "the PTX is newer than the compiler") \
	X(JIT_COMPILATION_DISABLED, 223, "compiling PTX is turned off") \
	X(UNSUPPORTED_EXEC_AFFINITY, 224, "a context cannot be confined in this way") \
	X(UNSUPPORTED_DEVSIDE_SYNC, 225, "a kernel cannot wait for the device") \
	X(CONTAINED, 226, "the GPU confined an error to this process") \
	X(INVALID_SOURCE, 300, "the kernel's source is wrong") \
	X(FILE_NOT_FOUND, 301, "the file cannot be read") \
	X(SHARED_OBJECT_SYMBOL_NOT_FOUND, 302, "a shared object lacks a symbol") \
	X(SHARED_OBJECT_INIT_FAILED, 303, "a shared object could not start") \
	X(OPERATING_SYSTEM, 304, "a system call failed") \
	X(INVALID_HANDLE, 400, "a handle is null, destroyed, or of another kind or context") \
	X(ILLEGAL_STATE, 401, "the object is in no state for this call") \
	X(LOSSY_QUERY, 402, "the answer would leave something out") \
	X(NOT_FOUND, 500, "nothing has this name or address") \
	X(NOT_READY, 600, "the work has not finished yet") \
	X(ILLEGAL_ADDRESS, 700, "a kernel used an address that it may not") \
	X(LAUNCH_OUT_OF_RESOURCES, 701, "the block needs more than an SM has") \
	X(LAUNCH_TIMEOUT, 702, "a kernel ran for too long") \
	X(LAUNCH_INCOMPATIBLE_TEXTURING, 703, "the kernel mixes modes of texturing") \
	X(PEER_ACCESS_ALREADY_ENABLED, 704, "access to the peer is on already") \
	X(PEER_ACCESS_NOT_ENABLED, 705, "access to the peer is off") \
	X(PRIMARY_CONTEXT_ACTIVE, 708, "the primary context is in use") \
	X(CONTEXT_IS_DESTROYED, 709, "the context no longer exists") \
	X(ASSERT, 710, "an assertion failed in a kernel") \
	X(TOO_MANY_PEERS, 711, "the GPU can have no more peers") \
	X(HOST_MEMORY_ALREADY_REGISTERED, 712, "some of the memory is pinned already") \
	X(HOST_MEMORY_NOT_REGISTERED, 713, "no registered memory starts here") \
	X(HARDWARE_STACK_ERROR, 714, "a kernel overran or damaged its stack") \
	X(ILLEGAL_INSTRUCTION, 715, "a kernel has an instruction that the GPU cannot run") \
	X(MISALIGNED_ADDRESS, 716, "a kernel used an address that is not aligned") \
	X(INVALID_ADDRESS_SPACE, 717, "a kernel used an address of the wrong space") \
	X(INVALID_PC, 718, "a kernel jumped to where there is no code") \
	X(LAUNCH_FAILED, 719, "a kernel faulted") \
	X(COOPERATIVE_LAUNCH_TOO_LARGE, 720, "the GPU cannot hold all the grid's blocks at once") \
	X(TENSOR_MEMORY_LEAK, 721, "a kernel ended without freeing its tensor memory") \
	X(NOT_PERMITTED, 800, "the call is not allowed here") \
	X(NOT_SUPPORTED, 801, "libgpu does not support this") \
	X(SYSTEM_NOT_READY, 802, "the machine is not ready for GPU work") \
	X(SYSTEM_DRIVER_MISMATCH, 803, "the kernel driver's version or its GPU is not supported") \
	X(COMPAT_NOT_SUPPORTED_ON_DEVICE, 804, "this GPU has no forward compatibility") \
	X(MPS_CONNECTION_FAILED, 805, "the MPS server cannot be reached") \
	X(MPS_RPC_FAILURE, 806, "a call to the MPS server failed") \
	X(MPS_SERVER_NOT_READY, 807, "the MPS server takes no clients now") \
	X(MPS_MAX_CLIENTS_REACHED, 808, "the MPS server has too many clients") \
	X(MPS_MAX_CONNECTIONS_REACHED, 809, "the MPS server has too many connections") \
	X(MPS_CLIENT_TERMINATED, 810, "the MPS server ended this client") \
	X(CDP_NOT_SUPPORTED, 811, "kernels cannot launch kernels here") \
	X(CDP_VERSION_MISMATCH, 812, "two versions of dynamic parallelism are mixed") \
	X(STREAM_CAPTURE_UNSUPPORTED, 900, "the call cannot be made during a capture") \
	X(STREAM_CAPTURE_INVALIDATED, 901, "an earlier error invalidated the capture") \
	X(STREAM_CAPTURE_MERGE, 902, "the call would join two captures") \
	X(STREAM_CAPTURE_UNMATCHED, 903, "another stream began the capture") \
	X(STREAM_CAPTURE_UNJOINED, 904, "a stream forked from the capture and did not rejoin it") \
	X(STREAM_CAPTURE_ISOLATION, 905, "a capture cannot wait for work outside it") \
	X(STREAM_CAPTURE_IMPLICIT, 906, "the legacy stream would wait for a capturing stream") \
	X(CAPTURED_EVENT, 907, "the event was last recorded in a capture") \
	X(STREAM_CAPTURE_WRONG_THREAD, 908, "another thread began the capture") \
	X(TIMEOUT, 909, "the wait ran out of time") \
	X(GRAPH_EXEC_UPDATE_FAILURE, 910, "the graph differs too much from the instantiated one") \
	X(EXTERNAL_DEVICE, 911, "another device reported an error") \
	X(INVALID_CLUSTER_SIZE, 912, "the cluster does not suit the kernel, the grid or the GPU") \
	X(FUNCTION_NOT_LOADED, 913, "the function has not been loaded") \
	X(INVALID_RESOURCE_TYPE, 914, "a resource is of the wrong type") \
	X(INVALID_RESOURCE_CONFIGURATION, 915, "the resources do not suit the call") \
	X(KEY_ROTATION, 916, "the keys could not be changed") \
	X(UNKNOWN, 999, "something failed that has no code of its own")
/* clang-format on */

#define CUDA_ERROR_ENUMERATOR(name, number, sentence) CUDA_ERROR_##name = (number),

enum {
	CUDA_SUCCESS = 0,
	FOR_EACH_CUDA_ERROR(CUDA_ERROR_ENUMERATOR)
};

#endif

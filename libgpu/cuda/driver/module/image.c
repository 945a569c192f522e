// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/driver/module/image.h"

#define FIRST_READ_BYTES (64 * KIB)

/* What nvcc puts in a host program to point to its fatbin. */
#define WRAPPER_MAGIC "\xb1\x43\x62\x46"
struct wrapper {
	uint32_t magic;
	uint32_t version;
	const void *fatbin;
};

int blob_read(struct blob *blob, int fd)
{
	size_t capacity = 0, used = 0;
	char *bytes = NULL, *more;
	int ret = 0;

	for (ssize_t got = 1; got && !ret;) {
		if (used == capacity) {
			capacity = 2 * capacity ?: FIRST_READ_BYTES;
			more = realloc(bytes, capacity);
			if (!more) {
				ret = -ENOMEM;
				break;
			}
			bytes = more;
		}
		got = TEMP_FAILURE_RETRY(read(fd, bytes + used, capacity - used));
		if (got < 0)
			ret = -errno;
		else if (got > (ssize_t)(GPU_MODULE_MAX_BYTES - used))
			ret = -EFBIG;
		else
			used += got;
	}
	if (ret) {
		free(bytes);
		return ret;
	}
	bytes[used] = 0;
	*blob = (struct blob){ bytes, used };
	return 0;
}

bool write_all(int fd, const void *bytes, size_t size_bytes)
{
	for (size_t done = 0; done < size_bytes;) {
		ssize_t count = TEMP_FAILURE_RETRY(
			write(fd, (const char *)bytes + done, size_bytes - done));

		if (count <= 0)
			return false;
		done += count;
	}
	return true;
}

/* Code for the target must run on the device. */
static cu_result check_target(const struct jit_flags *flags, unsigned int sm_version, bool is_ptx)
{
	unsigned int target = flags->sm_version ?: sm_version;

	if (target <= sm_version && target / 10 == sm_version / 10)
		return CUDA_SUCCESS;
	report_detail("CU_JIT_TARGET is sm_%u, but the device is sm_%u", target, sm_version);
	return is_ptx ? CUDA_ERROR_INVALID_SOURCE : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

static cu_result make_cubin(struct blob *cubin_out, const struct device *device,
			    const struct image_source *source, const struct jit_list *jit)
{
	unsigned int sm_version = device_sm_version(device);
	struct gpu_code code = { .size = sizeof(code) };
	int error =
		gpu_image_extract(source->code.bytes, source->code.size_bytes, sm_version, &code);
	cu_result ret;

	if (error) {
		jit_set_results(jit, gpu_last_error(), true, 0);
		return error == -ENOENT ? refuse(NO_BINARY_FOR_GPU, "%s", gpu_last_error()) :
					  translate(NULL, error);
	}
	ret = check_target(&source->flags, sm_version, code.kind == GPU_CODE_PTX);
	if (!ret && code.kind == GPU_CODE_PTX)
		ret = ptx_compile(cubin_out, code.bytes, sm_version, &source->flags, jit);
	else
		jit_set_results(jit, "", ret, 0);
	if (!ret && code.kind == GPU_CODE_CUBIN)
		*cubin_out = (struct blob){ code.bytes, code.size_bytes };
	else
		free(code.bytes);
	return ret;
}

static cu_result copy_source(struct image_source *copy, const struct image_source *source)
{
	void *bytes = malloc(max_u64(source->code.size_bytes, 1));

	if (!bytes)
		return CUDA_ERROR_OUT_OF_MEMORY;
	*copy = *source;
	copy->code.bytes = memcpy(bytes, source->code.bytes, source->code.size_bytes);
	return CUDA_SUCCESS;
}

static cu_result cubin_from_code(struct blob *cubin_out, const struct device *device,
				 struct blob code, const struct jit_list *jit,
				 struct image_source *source_out)
{
	struct image_source source = { code };
	cu_result ret = jit_read(&source.flags, jit, device);

	ret = ret ?: make_cubin(cubin_out, device, &source, jit);
	return ret || !source_out ? ret : copy_source(source_out, &source);
}

cu_result cubin_from_source(struct blob *cubin_out, const struct device *device,
			    const struct image_source *source)
{
	return make_cubin(cubin_out, device, source, &(struct jit_list){ 0 });
}

cu_result cubin_from_memory(struct blob *cubin_out, const struct device *device, const void *data,
			    const struct jit_list *jit, struct image_source *source_out)
{
	size_t size_bytes;
	cu_result ret = require(data);

	/* strncmp(), since the data may be a text that is shorter than the magic. */
	if (!ret && !strncmp(data, WRAPPER_MAGIC, strlen(WRAPPER_MAGIC)))
		data = ((const struct wrapper *)data)->fatbin;
	ret = ret ?: translate(NULL, gpu_image_get_size(data, &size_bytes));
	if (ret)
		return ret;
	return cubin_from_code(cubin_out, device, (struct blob){ (void *)data, size_bytes }, jit,
			       source_out);
}

cu_result cubin_from_file(struct blob *cubin_out, const struct device *device, const char *path,
			  const struct jit_list *jit, struct image_source *source_out)
{
	struct blob file = { 0 };
	cu_result ret;
	int error = gpu_image_read_file(path, &file.bytes, &file.size_bytes);

	switch (-error) {
	case 0:
		break;
	case EINVAL:
	case ENOMEM:
	case ENOEXEC:
	case EFBIG:
		return translate(NULL, error);
	case EISDIR:
		return refuse(INVALID_IMAGE, "%s", gpu_last_error());
	default:
		return refuse(FILE_NOT_FOUND, "%s", gpu_last_error());
	}
	ret = cubin_from_code(cubin_out, device, file, jit, source_out);
	free(file.bytes);
	return ret;
}

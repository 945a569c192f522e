// SPDX-License-Identifier: MIT
#include "cuda/driver/stream/work.h"

int work_queue(const struct work *work, struct gpu_stream *stream)
{
	const struct cu_fill *fill = &work->fill;

	switch (work->type) {
	case CU_GRAPH_NODE_TYPE_KERNEL:
		return gpu_launch(stream, work->launch.function->gpu, &work->launch.desc);
	case CU_GRAPH_NODE_TYPE_MEMCPY:
		return gpu_copy_strided(stream, &work->copy.desc);
	case CU_GRAPH_NODE_TYPE_MEMSET:
		return gpu_fill_strided(stream, fill->dst, fill->pitch_bytes, &fill->value,
					fill->element_bytes, fill->width * fill->element_bytes,
					fill->height);
	default:
		return 0;
	}
}

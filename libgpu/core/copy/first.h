/* SPDX-License-Identifier: MIT */
/*
 * A copy engine's channel takes longer to create than a short program's copies take. So a device's
 * first copies may take other routes. Each of these calls counts the copy.
 */
#ifndef LIBGPU_CORE_COPY_FIRST_H
#define LIBGPU_CORE_COPY_FIRST_H

#include "core/copy/transfer.h"
#include "core/stream/stream.h"

/* For an upload that the CPU could do now. */
bool first_upload_suits_cpu(const struct gpu_stream *stream, const struct transfer *transfer);
/* For any transfer. The caller also sees that no other stream is busy. */
bool first_download_suits_kernel(const struct gpu_stream *stream, const struct transfer *transfer);

#endif

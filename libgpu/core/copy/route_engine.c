// SPDX-License-Identifier: MIT
/* Copies and fills by the copy engine, which copies a slice or fills a row with each launch. */
#include <assert.h>

#include "core/copy/copier.h"
#include "core/copy/route.h"
#include "hw/push_copy.h"

/* Up to here a fill saves more by being one command than it loses by a narrow unit. */
#define NARROW_UNIT_MAX_BYTES (4 * KIB)

#define SLICES_PER_COMMAND 256
#define SLICE_WORDS_BYTES (PUSH_COPY_SLICE_DW * sizeof(uint32_t))

static_assert(ROUTE_INLINE_MAX_BYTES + SLICES_PER_COMMAND * SLICE_WORDS_BYTES <=
		      COMMAND_MAX_DATA_BYTES,
	      "inline data fits in a command");

static struct copy_lines lines_of(const struct transfer *slice)
{
	return (struct copy_lines){
		.dst = slice->dst.va,
		.src = slice->src.va,
		.dst_pitch = slice->dst.row_pitch,
		.src_pitch = slice->src.row_pitch,
		.length_bytes = slice->width,
		.count = slice->rows,
	};
}

static struct transfer next_piece(const struct gpu_stream *stream, const struct transfer *transfer,
				  uint64_t offset)
{
	uint64_t pitch = max_u64(transfer->dst.row_pitch, transfer->src.row_pitch);
	bool by_line = transfer_is_fill(transfer) || pitch > PUSH_COPY_MAX_PITCH;
	struct piece_limit limit = { stream->device->copier->split_bytes,
				     by_line ? 1 : PUSH_COPY_MAX_LINES, 1 };

	/* Several slices need a call, which a graph's command cannot make. */
	if (transfer_has_array(transfer) && !stream->branch)
		limit.slices = SLICES_PER_COMMAND;
	return transfer_piece(transfer, offset, limit);
}

static void swap(uint64_t *a, uint64_t *b)
{
	uint64_t old_a = *a;

	*a = *b;
	*b = old_a;
}

/* The order of rows is free, so the lines of a command may as well run across the slices. */
static struct transfer with_fewest_slices(const struct transfer *transfer)
{
	struct transfer box = *transfer;

	if (box.slices > box.rows && !transfer_has_array(&box)) {
		swap(&box.rows, &box.slices);
		swap(&box.dst.row_pitch, &box.dst.slice_pitch);
		swap(&box.src.row_pitch, &box.src.slice_pitch);
	}
	return box;
}

static struct copy_box_side box_side_of(const struct side *side)
{
	struct copy_box_side out = { side->level };

	if (side->level) {
		side_origin(side, out.origin);
		out.row_pitch = side->level->row_bytes;
	} else {
		out.va = side->va;
		out.row_pitch = side->row_pitch;
		out.slice_pitch = side->slice_pitch;
	}
	return out;
}

/* All slices but the last are words in the command's data. @entry must last until it is submitted. */
static void push_array_copy(struct command *command, const struct hw_context *context,
			    const struct transfer *piece, uint32_t words_offset, uint64_t *entry)
{
	struct copy_box box = { box_side_of(&piece->dst), box_side_of(&piece->src), piece->width,
				piece->rows };
	uint32_t last = piece->slices - 1;

	push_copy_box(&command->push, &box);
	if (last) {
		uint32_t *words = (uint32_t *)((char *)command->data + words_offset);
		struct push push = { words };

		for (uint32_t slice = 0; slice < last; slice++)
			push_copy_slice(&push, context, &box, slice, NULL);
		*entry = push_ring_entry(command->data_va + words_offset, push.next - words);
		command_call(command, &(struct call){ entry, 1 });
	}
	push_copy_slice(&command->push, context, &box, last, &command->release);
}

static int queue_copy(struct gpu_stream *stream, const struct transfer *slice, unsigned int flags)
{
	bool is_inline = slice->src.place == PLACE_PAGEABLE;
	uint32_t inline_bytes = is_inline ? align_up(transfer_bytes(slice), sizeof(uint32_t)) : 0;
	struct transfer from_command = *slice;
	struct command command;
	uint64_t entry;
	int ret = stream_begin(&command, stream,
			       inline_bytes + (slice->slices - 1) * SLICE_WORDS_BYTES,
			       COMMAND_COPY | flags);

	if (ret)
		return ret;
	if (is_inline) {
		struct transfer to_command = *slice;

		to_command.dst = transfer_packed_side(slice, command.data_va, command.data);
		move_by_this_thread(&to_command);
		from_command.src = to_command.dst;
	}
	if (transfer_has_array(slice)) {
		push_array_copy(&command, &stream->device->context, &from_command, inline_bytes,
				&entry);
	} else {
		struct copy_lines lines = lines_of(&from_command);

		push_copy(&command.push, &stream->device->context, &lines, &command.release);
	}
	stream_submit(stream, &command);
	return 0;
}

/* The largest unit of a fill that divides the value. */
static uint64_t unit_of(uint64_t value)
{
	return UINT64_C(1) << __builtin_ctzll(value | PUSH_FILL_UNIT_BYTES);
}

/* The engine stores aligned units, so ragged ends are runs of their own, of narrower units. */
static uint64_t plan_run(uint64_t va, uint64_t left_bytes, uint64_t pattern, uint64_t *unit_out)
{
	uint64_t unit = unit_of(va | left_bytes);

	*unit_out = unit;
	if (left_bytes <= NARROW_UNIT_MAX_BYTES && pattern_from(pattern, unit) == pattern)
		return left_bytes;
	for (unit = unit_of(va); unit > left_bytes;)
		unit /= 2;
	*unit_out = unit;
	return unit == PUSH_FILL_UNIT_BYTES ? align_down(left_bytes, unit) : unit;
}

static int queue_fill(struct gpu_stream *stream, const struct transfer *row, unsigned int flags)
{
	for (uint64_t done = 0, run_bytes, unit; done < row->width; done += run_bytes) {
		uint64_t pattern = pattern_from(row->pattern, done), va = row->dst.va + done;
		struct command command;
		int ret = stream_begin(&command, stream, 0, COMMAND_COPY | flags);

		if (ret)
			return ret;
		run_bytes = plan_run(va, row->width - done, pattern, &unit);
		push_fill(&command.push, &stream->device->context, va, run_bytes, pattern, unit,
			  &command.release);
		stream_submit(stream, &command);
	}
	return 0;
}

static int queue_slices(struct gpu_stream *stream, const struct transfer *box, unsigned int flags)
{
	struct transfer slice;
	int ret = 0;

	for (uint64_t done = 0; done < transfer_bytes(box) && !ret;
	     done += transfer_bytes(&slice)) {
		slice = next_piece(stream, box, done);
		ret = transfer_is_fill(box) ? queue_fill(stream, &slice, flags) :
					      queue_copy(stream, &slice, flags);
	}
	return ret;
}

int route_by_engine(struct gpu_stream *stream, const struct transfer *transfer, unsigned int flags)
{
	struct transfer box = with_fewest_slices(transfer);

	if (box.dst.place == PLACE_DEVICE && box.src.place != PLACE_DEVICE &&
	    !transfer_is_fill(&box))
		flags |= COMMAND_UPLOAD;
	return queue_slices(stream, &box, flags);
}

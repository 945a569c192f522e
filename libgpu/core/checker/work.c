// SPDX-License-Identifier: MIT
#include <string.h>

#include "core/checker/work.h"
#include "core/module/module.h"

/* Beyond this many unordered sequences of work, some share a timeline and may hide a race. */
#define MAX_TIMELINES 4096
#define MIN_SWEEP_COUNT 64

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t last_steps[MAX_TIMELINES];
static uint32_t next_shared_timeline;
struct clock host_clock;

void works_lock(void)
{
	pthread_mutex_lock(&lock);
}

void works_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

void works_forget(void)
{
	pthread_mutex_init(&lock, NULL);
	host_clock = (struct clock){ 0 };
	memset(last_steps, 0, sizeof(last_steps));
}

static void clock_extend(struct clock *clock, uint32_t count)
{
	if (count <= clock->count)
		return;
	clock->steps = or_abort(reallocarray(clock->steps, count, sizeof(*clock->steps)));
	memset(clock->steps + clock->count, 0, (count - clock->count) * sizeof(*clock->steps));
	clock->count = count;
}

void clock_join(struct clock *clock, const struct clock *other)
{
	clock_extend(clock, other->count);
	for (uint32_t i = 0; i < other->count; i++)
		clock->steps[i] = max_u64(clock->steps[i], other->steps[i]);
}

/* Any timeline whose last step comes before will do, so there are about as many as run at once. */
static uint32_t choose_timeline(const struct clock *clock)
{
	for (uint32_t i = 0; i < MAX_TIMELINES; i++) {
		if (last_steps[i] == (i < clock->count ? clock->steps[i] : 0))
			return i;
	}
	return next_shared_timeline++ % MAX_TIMELINES;
}

static void take_step(struct work *work)
{
	uint32_t timeline = choose_timeline(&work->clock);

	clock_extend(&work->clock, timeline + 1);
	work->clock.steps[timeline] = ++last_steps[timeline];
	work->base.timeline = timeline;
	work->base.timeline_count = work->clock.count;
	work->base.clock = work->clock.steps;
}

struct work *work_get(struct work *work)
{
	if (work)
		work->references++;
	return work;
}

static void free_work(struct work *work)
{
	list_remove(&work->link);
	free(work->clock.steps);
	free(work->base.masks);
	free(work);
}

/* The list of pending work has a reference, so only settled work ends here. */
void work_put(struct work *work)
{
	if (work && !--work->references)
		free_work(work);
}

struct work *work_create(struct checker *checker, enum work_kind kind, struct work *first,
			 struct work *second, unsigned int point_count)
{
	struct work *work =
		or_abort(calloc(1, sizeof(*work) + point_count * sizeof(*work->points)));

	work->checker = checker;
	work->references = 2;
	work->kind = kind;
	work->before[0] = work_get(first);
	work->before[1] = work_get(second);
	work->point_count = point_count;
	clock_join(&work->clock, &host_clock);
	list_append(&checker->pending, &work->link);
	checker->pending_count++;
	return work;
}

/* The module may be unloaded while the launch is queued. */
static void copy_masks(struct backend_work *work, const struct gpu_kernel *kernel)
{
	const struct cubin_kernel *info = kernel->info;
	uint32_t count = min_u64(info->mask_offsets.count, info->mask_registers.count);
	size_t size_bytes = count * sizeof(*work->masks);

	if (!count)
		return;
	work->mask_count = count;
	work->masks = or_abort(malloc(2 * size_bytes));
	memcpy(work->masks, kernel->cubin->file + info->mask_offsets.file_offset, size_bytes);
	memcpy(work->masks + count, kernel->cubin->file + info->mask_registers.file_offset,
	       size_bytes);
}

void work_set_launch(struct work *work, const struct hw_launch *launch, const struct site *site)
{
	const struct chip *chip = work->checker->device->chip;
	/* Where a cubin does not count the reserved bytes, they come last. */
	uint32_t start = chip->cubin_omits_reserved_shared ? 0 : chip->reserved_shared_bytes;

	work->base.tag = site;
	work->base.shared_start = start;
	work->base.shared_end = start + launch->kernel->shared_bytes - chip->reserved_shared_bytes +
				launch->dynamic_shared_bytes;
	copy_masks(&work->base, container_of(launch->kernel, struct gpu_kernel, hw));
	work->launch.descriptor_va = launch->image_va;
	list_append(&work->checker->launches, &work_get(work)->launch.link);
}

/* The caller gets the list's reference. */
static struct work *take_launch(struct work *work)
{
	list_remove(&work->launch.link);
	work->launch.descriptor_va = 0;
	return work;
}

struct work *works_take_launch(struct checker *checker, uint64_t descriptor_va)
{
	list_for_each_entry(struct work, work, &checker->launches, launch.link) {
		if (work->launch.descriptor_va == descriptor_va)
			return take_launch(work);
	}
	return NULL;
}

void work_cancel_launch(struct work *work)
{
	if (work->launch.descriptor_va)
		work_put(take_launch(work));
}

static uint64_t row_va(const struct side *side, uint64_t row, uint64_t slice)
{
	return side->va ? side->va + row * side->row_pitch + slice * side->slice_pitch : 0;
}

static void tell_transfer(const struct work *work)
{
	const struct gpu_device *device = work->checker->device;
	const struct transfer *transfer = &work->transfer;

	for (uint64_t slice = 0; slice < transfer->slices; slice++) {
		for (uint64_t row = 0; row < transfer->rows; row++)
			device->ops->checker->transfer(
				device->backend, row_va(&transfer->dst, row, slice),
				row_va(&transfer->src, row, slice), transfer->width, &work->base);
	}
}

static void tell_backend(const struct work *work)
{
	const struct gpu_device *device = work->checker->device;
	const struct va_range *range = &work->memory.range;

	if (work->kind == WORK_TRANSFER)
		tell_transfer(work);
	else if (work->kind == WORK_ALLOCATE)
		device->ops->checker->allocate(device->backend, range->va, range->size_bytes,
					       work->memory.is_written || work->checker->is_shared);
	else if (work->kind == WORK_FREE || work->kind == WORK_LATE_FREE)
		device->ops->checker->free(device->backend, range->va, range->size_bytes,
					   work->kind == WORK_FREE ? &work->base : NULL);
}

static void settle_one(struct work *work)
{
	struct checker *checker = work->checker;

	for (size_t i = 0; i < ARRAY_SIZE(work->before); i++) {
		if (work->before[i])
			clock_join(&work->clock, &work->before[i]->clock);
		work_replace(&work->before[i], NULL);
	}
	if (work->kind == WORK_LAUNCH || work->kind == WORK_TRANSFER || work->kind == WORK_FREE)
		take_step(work);
	tell_backend(work);
	clock_join(&checker->clock, &work->clock);
	work->is_settled = true;
	list_move(&checker->settled, &work->link);
	checker->pending_count--;
	work_put(work);
}

static bool points_are_passed(const struct work *work)
{
	for (unsigned int i = 0; i < work->point_count; i++) {
		if (queue_progress(work->points[i].queue) < work->points[i].point)
			return false;
	}
	return work->point_count;
}

/* A work follows only older ones, so one pass finds what is due, and one settles that. */
static void settle_up_to(struct checker *checker, struct list *last)
{
	struct list *end = last->next;

	for (struct list *at = last; at != &checker->pending; at = at->prev) {
		struct work *work = container_of(at, struct work, link);

		work->is_due = work->is_due || points_are_passed(work);
		for (size_t i = 0; i < ARRAY_SIZE(work->before) && work->is_due; i++) {
			if (work->before[i])
				work->before[i]->is_due = true;
		}
	}
	for (struct list *at = checker->pending.next; at != end;) {
		struct work *work = container_of(at, struct work, link);

		at = at->next;
		if (work->is_due)
			settle_one(work);
	}
}

void work_settle(struct work *work)
{
	work->is_due = true;
	if (!work->is_settled)
		settle_up_to(work->checker, &work->link);
}

void works_sweep(struct checker *checker)
{
	settle_up_to(checker, checker->pending.prev);
	checker->count_after_sweep = checker->pending_count;
}

void work_submit(struct work *work)
{
	struct checker *checker = work->checker;

	if (points_are_passed(work))
		work_settle(work);
	else if (checker->pending_count > MIN_SWEEP_COUNT + 2 * checker->count_after_sweep)
		works_sweep(checker);
}

void works_release(struct checker *checker)
{
	list_for_each_entry_safe(struct work, work, &checker->pending, link)
		free_work(work);
	list_for_each_entry_safe(struct work, work, &checker->settled, link)
		free_work(work);
	free(checker->clock.steps);
}

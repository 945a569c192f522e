// SPDX-License-Identifier: MIT
/*
 * The program's reference-counted objects, which graphs keep alive. As in CUDA, destructors run on
 * a thread of their own, since whoever drops the last reference may hold a lock that they take.
 */
#include <stdlib.h>

#include "cuda/driver/graph/graph.h"

struct cu_user_object {
	struct handle handle;
	struct cu_host_params destructor;
	_Atomic uint64_t count;
	struct cu_user_object *next_unreferenced;
};

struct object_ref {
	struct object_ref *next;
	struct cu_user_object *object;
	uint64_t count;
};

/* The references of a destroyed or updated instantiated graph, whose launches may still run. */
struct late_release {
	struct object_ref *refs;
	struct cu_context *context;
	struct gpu_event *launches_done;
};

static void run_detached(void *(*function)(void *argument), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, argument))
		function(argument);
	else
		pthread_detach(thread);
}

static void *destroy_objects(void *unreferenced)
{
	for (struct cu_user_object *object = unreferenced, *next; object; object = next) {
		struct cu_host_params destructor = object->destructor;

		next = object->next_unreferenced;
		handle_free(&object->handle);
		host_call(&destructor, 0);
	}
	return NULL;
}

/* Adds the object to a list of unreferenced ones if these were its last references. */
static struct cu_user_object *drop(struct cu_user_object *object, uint64_t count,
				   struct cu_user_object *unreferenced)
{
	if (!count || atomic_fetch_sub(&object->count, count) != count)
		return unreferenced;
	object->next_unreferenced = unreferenced;
	return object;
}

static void destroy_async(struct cu_user_object *unreferenced)
{
	if (unreferenced)
		run_detached(destroy_objects, unreferenced);
}

void object_refs_release(struct object_ref *refs)
{
	struct cu_user_object *unreferenced = NULL;

	for (struct object_ref *next; refs; refs = next) {
		next = refs->next;
		unreferenced = drop(refs->object, refs->count, unreferenced);
		free(refs);
	}
	destroy_async(unreferenced);
}

static void finish_release(const struct late_release *release)
{
	gpu_event_wait(release->launches_done, GPU_WAIT_FOREVER);
	gpu_event_destroy(release->launches_done);
	release->context->graphs->late_releases--;
	object_refs_release(release->refs);
}

static void *finish_and_free(void *release)
{
	finish_release(release);
	free(release);
	return NULL;
}

void object_refs_release_after(struct object_ref *refs, struct cu_context *context,
			       struct gpu_event *event)
{
	struct late_release wanted = { refs, context, event }, *release;

	if (!event) {
		object_refs_release(refs);
		return;
	}
	context->graphs->late_releases++;
	release = malloc(sizeof(*release));
	if (release) {
		*release = wanted;
		run_detached(finish_and_free, release);
	} else {
		finish_release(&wanted);
	}
}

/* The object must count these references already. */
static cu_result add_ref(struct object_ref **refs, struct cu_user_object *object, uint64_t count)
{
	struct object_ref *ref = malloc(sizeof(*ref));

	if (!ref)
		return CUDA_ERROR_OUT_OF_MEMORY;
	*ref = (struct object_ref){ *refs, object, count };
	*refs = ref;
	return CUDA_SUCCESS;
}

cu_result object_refs_copy(struct object_ref **to, const struct object_ref *from)
{
	cu_result ret = CUDA_SUCCESS;

	for (; from && !ret; from = from->next) {
		ret = add_ref(to, from->object, from->count);
		if (!ret)
			from->object->count += from->count;
	}
	return ret;
}

static cu_result check_count(unsigned int count)
{
	return require(count && count <= INT_MAX);
}

static cu_result check_object(const struct cu_user_object *object, unsigned int count)
{
	return handle_require(object, HANDLE_USER_OBJECT) ?: check_count(count);
}

cu_result cuUserObjectCreate(struct cu_user_object **object_out, void *data,
			     void (*destroy)(void *data), unsigned int count, unsigned int flags)
{
	cu_result ret = driver_check() ?: check_count(count);

	ret = ret ?: require(object_out && destroy && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
	if (ret)
		return ret;
	*object_out = handle_new(HANDLE_USER_OBJECT, sizeof(**object_out), NULL);
	if (!*object_out)
		return CUDA_ERROR_OUT_OF_MEMORY;
	(*object_out)->destructor = (struct cu_host_params){ destroy, data };
	(*object_out)->count = count;
	return CUDA_SUCCESS;
}

cu_result cuUserObjectRetain(struct cu_user_object *object, unsigned int count)
{
	cu_result ret = check_object(object, count);

	if (!ret)
		object->count += count;
	return ret;
}

cu_result cuUserObjectRelease(struct cu_user_object *object, unsigned int count)
{
	cu_result ret = check_object(object, count) ?: require(count <= object->count);

	if (!ret)
		destroy_async(drop(object, count, NULL));
	return ret;
}

cu_result cuGraphRetainUserObject(struct cu_graph *graph, struct cu_user_object *object,
				  unsigned int count, unsigned int flags)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: check_object(object, count);

	ret = ret ?: require(flags <= CU_GRAPH_USER_OBJECT_MOVE);
	ret = ret ?: add_ref(&graph->refs, object, count);
	if (!ret && !flags)
		object->count += count;
	return ret;
}

cu_result cuGraphReleaseUserObject(struct cu_graph *graph, struct cu_user_object *object,
				   unsigned int count)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: check_object(object, count);
	uint64_t left = count;

	if (ret)
		return ret;
	for (struct object_ref **link = &graph->refs; *link && left;) {
		struct object_ref *ref = *link;
		uint64_t taken = ref->object == object ? min_u64(ref->count, left) : 0;

		left -= taken;
		ref->count -= taken;
		if (ref->count) {
			link = &ref->next;
		} else {
			*link = ref->next;
			free(ref);
		}
	}
	destroy_async(drop(object, count - left, NULL));
	return CUDA_SUCCESS;
}

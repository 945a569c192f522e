// SPDX-License-Identifier: MIT
/*
 * Counted objects of the program's, which graphs keep alive. Destructors run on a thread of their
 * own, as in CUDA, since whoever drops the last reference may hold a lock that they take.
 */
#include <stdlib.h>

#include "cuda/driver/graph/graph.h"

struct cu_user_object {
	struct handle handle;
	struct cu_host_params destructor;
	_Atomic uint64_t references;
	struct cu_user_object *next_dead;
};

struct hold {
	struct hold *next;
	struct cu_user_object *object;
	uint64_t references;
};

/* The references of an instantiated graph that has gone, while its launches may still run. */
struct late_release {
	struct hold *holds;
	struct cu_context *context;
	struct gpu_event *launches_done;
};

static void run_apart(void *(*function)(void *argument), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, argument))
		function(argument);
	else
		pthread_detach(thread);
}

static void *destroy_objects(void *dead)
{
	for (struct cu_user_object *object = dead, *next; object; object = next) {
		struct cu_host_params destructor = object->destructor;

		next = object->next_dead;
		handle_free(&object->handle);
		host_call(&destructor, 0);
	}
	return NULL;
}

/* Returns the list of the dead, with the object if it is now one of them. */
static struct cu_user_object *drop(struct cu_user_object *object, uint64_t references,
				   struct cu_user_object *dead)
{
	if (!references || atomic_fetch_sub(&object->references, references) != references)
		return dead;
	object->next_dead = dead;
	return object;
}

static void destroy_async(struct cu_user_object *dead)
{
	if (dead)
		run_apart(destroy_objects, dead);
}

void holds_release(struct hold *holds)
{
	struct cu_user_object *dead = NULL;

	for (struct hold *next; holds; holds = next) {
		next = holds->next;
		dead = drop(holds->object, holds->references, dead);
		free(holds);
	}
	destroy_async(dead);
}

static void finish_release(const struct late_release *release)
{
	gpu_event_wait(release->launches_done, GPU_WAIT_FOREVER);
	gpu_event_destroy(release->launches_done);
	release->context->graphs->late_releases--;
	holds_release(release->holds);
}

static void *finish_and_free(void *release)
{
	finish_release(release);
	free(release);
	return NULL;
}

void holds_release_after(struct hold *holds, struct cu_context *context, struct gpu_event *event)
{
	struct late_release wanted = { holds, context, event }, *release;

	if (!event) {
		holds_release(holds);
		return;
	}
	context->graphs->late_releases++;
	release = malloc(sizeof(*release));
	if (release) {
		*release = wanted;
		run_apart(finish_and_free, release);
	} else {
		finish_release(&wanted);
	}
}

/* The object must have the references already. */
static cu_result add_hold(struct hold **holds, struct cu_user_object *object, uint64_t references)
{
	struct hold *hold = malloc(sizeof(*hold));

	if (!hold)
		return CUDA_ERROR_OUT_OF_MEMORY;
	*hold = (struct hold){ *holds, object, references };
	*holds = hold;
	return CUDA_SUCCESS;
}

cu_result holds_copy(struct hold **to, const struct hold *from)
{
	cu_result ret = CUDA_SUCCESS;

	for (; from && !ret; from = from->next) {
		ret = add_hold(to, from->object, from->references);
		if (!ret)
			from->object->references += from->references;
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
	(*object_out)->references = count;
	return CUDA_SUCCESS;
}

cu_result cuUserObjectRetain(struct cu_user_object *object, unsigned int count)
{
	cu_result ret = check_object(object, count);

	if (!ret)
		object->references += count;
	return ret;
}

cu_result cuUserObjectRelease(struct cu_user_object *object, unsigned int count)
{
	cu_result ret = check_object(object, count) ?: require(count <= object->references);

	if (!ret)
		destroy_async(drop(object, count, NULL));
	return ret;
}

cu_result cuGraphRetainUserObject(struct cu_graph *graph, struct cu_user_object *object,
				  unsigned int count, unsigned int flags)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: check_object(object, count);

	ret = ret ?: require(flags <= CU_GRAPH_USER_OBJECT_MOVE);
	ret = ret ?: add_hold(&graph->holds, object, count);
	if (!ret && !flags)
		object->references += count;
	return ret;
}

cu_result cuGraphReleaseUserObject(struct cu_graph *graph, struct cu_user_object *object,
				   unsigned int count)
{
	cu_result ret = handle_require(graph, HANDLE_GRAPH) ?: check_object(object, count);
	uint64_t left = count;

	if (ret)
		return ret;
	for (struct hold **link = &graph->holds; *link && left;) {
		struct hold *hold = *link;
		uint64_t taken = hold->object == object ? min_u64(hold->references, left) : 0;

		left -= taken;
		hold->references -= taken;
		if (hold->references) {
			link = &hold->next;
		} else {
			*link = hold->next;
			free(hold);
		}
	}
	destroy_async(drop(object, count - left, NULL));
	return CUDA_SUCCESS;
}

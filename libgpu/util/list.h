/* SPDX-License-Identifier: MIT */
/* A circular list, linked through its members. */
#ifndef LIBGPU_LIST_H
#define LIBGPU_LIST_H

#include <stdbool.h>

#include "util/macros.h"

struct list {
	struct list *next;
	struct list *prev;
};

#define list_first(head, type, member) container_of((head)->next, type, member)

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them. */

/* Declares @entry. The body must not remove it. */
#define list_for_each_entry(type, entry, head, member)                                        \
	for (typeof(type *) entry = list_first(head, type, member); &entry->member != (head); \
	     entry = list_first(&entry->member, type, member))

/* The same, but the body may remove or free @entry. */
#define list_for_each_entry_safe(type, entry, head, member)                       \
	for (typeof(type *) entry = list_first(head, type, member), entry##_next; \
	     &entry->member != (head) &&                                          \
	     (entry##_next = list_first(&entry->member, type, member), true);     \
	     entry = entry##_next)

/* NOLINTEND(bugprone-macro-parentheses) */

static inline void list_init(struct list *head)
{
	head->next = head;
	head->prev = head;
}

static inline bool list_empty(const struct list *head)
{
	return head->next == head;
}

static inline void list_append(struct list *head, struct list *link)
{
	link->prev = head->prev;
	link->next = head;
	head->prev->next = link;
	head->prev = link;
}

static inline void list_remove(struct list *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
}

/* Takes @link off its list, and appends it to @head. */
static inline void list_move(struct list *head, struct list *link)
{
	list_remove(link);
	list_append(head, link);
}

static inline struct list *list_pop(struct list *head)
{
	struct list *link = head->next;

	head->next = link->next;
	link->next->prev = head;
	return link;
}

#endif

/* SPDX-License-Identifier: MIT */
/* A search tree, linked through its members. Keys may repeat. An empty tree is a null pointer. */
#ifndef LIBGPU_CORE_MEMORY_TREE_H
#define LIBGPU_CORE_MEMORY_TREE_H

#include <stdint.h>

struct tree_node {
	uint64_t key;
	struct tree_node *lower, *higher;
};

void tree_insert(struct tree_node **root, struct tree_node *node, uint64_t key);
void tree_remove(struct tree_node **root, struct tree_node *node);
/*
 * For nodes that keep a summary of their subtree. Just after @node was inserted or removed, calls
 * @update for each node whose subtree changed, children first.
 */
void tree_refresh(struct tree_node *root, const struct tree_node *node,
		  void (*update)(struct tree_node *node));
/* The closest node on that side of a key, or NULL. */
struct tree_node *tree_at_or_above(struct tree_node *root, uint64_t key);
struct tree_node *tree_below(struct tree_node *root, uint64_t key);

#endif

// SPDX-License-Identifier: MIT
/* A treap: no node outranks its parent, and ranks are as good as random, so it stays shallow. */
#include <stdbool.h>
#include <stddef.h>

#include "core/memory/tree.h"

static uint64_t rank(const struct tree_node *node)
{
	uint64_t hash = (uintptr_t)node * 0x9e3779b97f4a7c15ull;

	return (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93ull;
}

static bool precedes(const struct tree_node *a, const struct tree_node *b)
{
	return a->key != b->key ? a->key < b->key : (uintptr_t)a < (uintptr_t)b;
}

static struct tree_node **toward(struct tree_node *parent, const struct tree_node *node)
{
	return precedes(node, parent) ? &parent->lower : &parent->higher;
}

void tree_insert(struct tree_node **root, struct tree_node *node, uint64_t key)
{
	struct tree_node **lower = &node->lower, **higher = &node->higher, *rest;

	node->key = key;
	while (*root && rank(*root) > rank(node))
		root = toward(*root, node);
	rest = *root;
	*root = node;

	/* Deal out the subtree whose place it took. */
	while (rest) {
		if (precedes(rest, node)) {
			*lower = rest;
			lower = &rest->higher;
			rest = rest->higher;
		} else {
			*higher = rest;
			higher = &rest->lower;
			rest = rest->lower;
		}
	}
	*lower = NULL;
	*higher = NULL;
}

void tree_remove(struct tree_node **root, struct tree_node *node)
{
	struct tree_node *lower = node->lower, *higher = node->higher;

	while (*root != node)
		root = toward(*root, node);
	while (lower && higher) {
		if (rank(lower) > rank(higher)) {
			*root = lower;
			root = &lower->higher;
			lower = lower->higher;
		} else {
			*root = higher;
			root = &higher->lower;
			higher = higher->lower;
		}
	}
	*root = lower ? lower : higher;
}

void tree_refresh(struct tree_node *root, const struct tree_node *node,
		  void (*update)(struct tree_node *node))
{
	if (!root)
		return;
	if (!precedes(root, node))
		tree_refresh(root->lower, node, update);
	if (!precedes(node, root))
		tree_refresh(root->higher, node, update);
	update(root);
}

struct tree_node *tree_at_or_above(struct tree_node *root, uint64_t key)
{
	struct tree_node *best = NULL;

	for (; root; root = root->key >= key ? root->lower : root->higher)
		best = root->key >= key ? root : best;
	return best;
}

struct tree_node *tree_below(struct tree_node *root, uint64_t key)
{
	struct tree_node *best = NULL;

	for (; root; root = root->key >= key ? root->lower : root->higher)
		best = root->key >= key ? best : root;
	return best;
}

// SPDX-License-Identifier: GPL-2.0 OR MIT
/* One bug for each checker of the debug kernel, built as skua is. Loading it triggers them all. */
#include <linux/dma-mapping.h>
#include <linux/module.h>
#include <linux/slab.h>

/* Hides the bugs from the compiler. */
static int width = 32;
module_param(width, int, 0444);

static void copy_too_much(void)
{
	static const char text[64] = "too long";
	char *room = kmalloc(width, GFP_KERNEL);

	if (room) {
		memcpy(room, text, width + 1);
		pr_info("%.8s\n", room);
	}
	kfree(room);
}

/* A stale copy of a pointer can hide one leak, but not all of these. */
static noinline void leak(void)
{
	for (int i = 0; i < 4; i++)
		barrier_data(kzalloc(width, GFP_KERNEL));
}

static void unmap_what_was_not_mapped(void)
{
	struct device *dev = root_device_register(KBUILD_MODNAME);

	if (IS_ERR(dev))
		return;
	dma_unmap_page(dev, PAGE_SIZE, PAGE_SIZE, DMA_TO_DEVICE);
	root_device_unregister(dev);
}

static void sleep_in_atomic(void)
{
	preempt_disable();
	might_sleep();
	preempt_enable();
}

static void lock_both(struct mutex *first, struct mutex *second)
{
	guard(mutex)(first);
	guard(mutex)(second);
}

static int __init skua_bugs_init(void)
{
	static DEFINE_MUTEX(one);
	static DEFINE_MUTEX(other);

	/* The reports of the others switch lockdep off. */
	lock_both(&one, &other);
	lock_both(&other, &one);

	pr_info("%d\n", 1 << width);
	copy_too_much();
	leak();
	unmap_what_was_not_mapped();
	sleep_in_atomic();
	return 0;
}

module_init(skua_bugs_init);

MODULE_DESCRIPTION("Bugs for the debug kernel to find");
MODULE_LICENSE("Dual MIT/GPL");

// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/refcount.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "device.h"
#include "mm/quota.h"
#include "refuse.h"

static unsigned int user_memory_percent = 50;
module_param(user_memory_percent, uint, 0644);
MODULE_PARM_DESC(user_memory_percent, "One user's share of RAM for host buffers (default: 50)");

/** struct skua_charge - The pages of one host buffer, counted against the user who made it. */
struct skua_charge {
	/** @references: one for each buffer that has any of the pages */
	refcount_t references;
	/** @user: in the initial namespace */
	uid_t user;
	/** @pages: how many */
	unsigned long pages;
};

/* Not user_struct.locked_vm, which io_uring and others hold to RLIMIT_MEMLOCK. */
static DEFINE_XARRAY(skua_pages_by_user);
static DEFINE_MUTEX(skua_quota_lock);

static int skua_quota_take(struct skua_device *sdev, const struct skua_charge *charge)
{
	unsigned long limit = totalram_pages() * READ_ONCE(user_memory_percent) / 100;
	unsigned long total;

	guard(mutex)(&skua_quota_lock);

	total = xa_to_value(xa_load(&skua_pages_by_user, charge->user)) + charge->pages;
	if (total > limit && !capable(CAP_IPC_LOCK))
		return skua_refuse(sdev, -ENOMEM,
				   "%lu pages are more than the %lu of user_memory_percent", total,
				   limit);
	return xa_err(xa_store(&skua_pages_by_user, charge->user, xa_mk_value(total), GFP_KERNEL));
}

static void skua_quota_return(const struct skua_charge *charge)
{
	unsigned long total;

	guard(mutex)(&skua_quota_lock);

	total = xa_to_value(xa_load(&skua_pages_by_user, charge->user)) - charge->pages;
	/* The entry exists, so this allocates nothing. */
	xa_store(&skua_pages_by_user, charge->user, total ? xa_mk_value(total) : NULL, GFP_KERNEL);
}

/* Charges the caller's real user. */
struct skua_charge *skua_charge_create(struct skua_device *sdev, unsigned long pages)
{
	struct skua_charge *charge = kzalloc(sizeof(*charge), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!charge)
		return ERR_PTR(-ENOMEM);
	refcount_set(&charge->references, 1);
	charge->user = __kuid_val(current_uid());
	charge->pages = pages;

	ret = skua_quota_take(sdev, charge);
	if (!ret)
		return charge;
	kfree(charge);
	return ERR_PTR(ret);
}

struct skua_charge *skua_charge_get(struct skua_charge *charge)
{
	refcount_inc(&charge->references);
	return charge;
}

/* Accepts NULL and an ERR_PTR(). */
void skua_charge_put(struct skua_charge *charge)
{
	if (IS_ERR_OR_NULL(charge) || !refcount_dec_and_test(&charge->references))
		return;
	skua_quota_return(charge);
	kfree(charge);
}

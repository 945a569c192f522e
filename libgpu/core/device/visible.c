// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/device/visible.h"
#include "util/error.h"

#define VARIABLE "LIBGPU_VISIBLE_DEVICES"

/* Reads digits, with no sign or prefix, and the character that must follow them. */
static bool scan(const char **cursor, int base, char after, unsigned long *value_out)
{
	size_t length = strspn(*cursor, base == 10 ? "0123456789" : "0123456789abcdefABCDEF");
	char next = (*cursor)[length];

	if (!length || (next != after && (next || after != ',')))
		return false;
	*value_out = strtoul(*cursor, NULL, base);
	*cursor += length + 1;
	return true;
}

/* Returns the card's number; @count if there is no such card; or -EINVAL. */
static int find_card(const char *item, const struct backend_card *cards, int count)
{
	unsigned long number, domain = 0, bus, slot, function;
	size_t length = strcspn(item, ",");

	if (scan(&item, 10, ',', &number))
		return number < (unsigned long)count ? (int)number : count;
	if (memchr(item, ':', length) != memrchr(item, ':', length) &&
	    !scan(&item, 16, ':', &domain))
		return -EINVAL;
	if (!scan(&item, 16, ':', &bus) || !scan(&item, 16, '.', &slot) ||
	    !scan(&item, 16, ',', &function))
		return -EINVAL;
	for (int i = 0; i < count; i++) {
		if (cards[i].pci_domain == domain && cards[i].pci_bus == bus &&
		    cards[i].pci_slot == slot && cards[i].pci_function == function)
			return i;
	}
	return count;
}

int visible_select(struct backend_card cards[BACKEND_MAX_CARDS], int count)
{
	const char *list = secure_getenv(VARIABLE);
	struct backend_card chosen[BACKEND_MAX_CARDS];
	bool is_taken[BACKEND_MAX_CARDS] = { 0 };
	int chosen_count = 0;

	if (!list)
		return count;
	/* A job that was given no card must not take another's. */
	if (!*list)
		return fail(-ENODEV, VARIABLE " is empty, which hides every device");
	for (const char *item = list;; item++) {
		int length = (int)strcspn(item, ","), index = find_card(item, cards, count);

		if (index < 0)
			return fail(
				-EINVAL,
				VARIABLE
				" has \"%.*s\", which is neither a number nor a PCI address such as 0000:17:00.0",
				length, item);
		if (index == count)
			return fail(
				-ENODEV,
				VARIABLE
				" has %.*s, but there is no such device among the %d found: see gpu-info",
				length, item, count);
		if (is_taken[index])
			return fail(-EINVAL, VARIABLE " names device %d twice", index);
		is_taken[index] = true;
		chosen[chosen_count++] = cards[index];
		item += length;
		if (!*item)
			break;
	}
	memcpy(cards, chosen, chosen_count * sizeof(*chosen));
	return chosen_count;
}

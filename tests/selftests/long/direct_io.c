// SPDX-License-Identifier: GPL-2.0
/* O_DIRECT between a disk and host buffers. It overwrites the guest's RAM disk. */
#include <fcntl.h>

#include "../lib/fixture.h"

CLIENT_FIXTURE(direct_io, NEEDS_MODEL | NEEDS_ROOT);

TEST_F(direct_io, carries_data_from_the_gpu_to_a_disk_and_back)
{
	struct buffer from = buffer_new(&self->client, MEMORY_HOST, BIG_PAGE);
	struct buffer to = buffer_new(&self->client, MEMORY_HOST, BIG_PAGE);
	int disk = open("/dev/ram0", O_RDWR | O_DIRECT);
	struct queue queue;

	ASSERT_GE(disk, 0);
	queue_open_copy(&queue, &self->client);
	queue_put_pattern(&queue, from.va, from.size, 1);
	ASSERT_EQ(from.size, pwrite(disk, from.cpu, from.size, 0));
	ASSERT_EQ(to.size, pread(disk, to.cpu, to.size, 0));
	EXPECT_TRUE(queue_sees_pattern(&queue, to.va, to.size, 1));
}

SELFTEST_MAIN

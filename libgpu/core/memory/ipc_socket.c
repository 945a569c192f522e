// SPDX-License-Identifier: MIT
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/memory/ipc_socket.h"
#include "util/thread.h"

/* An importer that connects and then says nothing delays the others by this much. */
#define REQUEST_TIMEOUT_NS NSEC_PER_SEC
#define RETRY_US 1000

static_assert(sizeof(struct ipc_handle) == sizeof(struct gpu_ipc_handle), "the same bytes");

struct reply {
	int64_t error;
	struct ipc_grant grant;
};

/* A reply, with room for a file. */
struct message {
	struct msghdr header;
	struct iovec body;
	char control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(sizeof(size_t))));
};

/* Guards the rest. Held while a driver exports. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tree_node *exports; /* by number */
static uint64_t last_number;
static uint64_t own_name;
static int listener = -1; /* constant while the thread runs */

/* If the child kept the socket, it would hide its parent's end. */
static void forget_all(void)
{
	pthread_mutex_init(&lock, NULL);
	exports = NULL;
	if (listener >= 0)
		close(listener);
	listener = -1;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_all);
}

static int fail_system(const char *what)
{
	return fail(-ENOMEM, "cannot %s: %s", what, strerror(errno));
}

static socklen_t address_of(uint64_t process, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "libgpu-%016" PRIx64,
			process);
}

static bool is_same_user(int connection, struct ucred *other_out)
{
	socklen_t size_bytes = sizeof(*other_out);

	return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, other_out, &size_bytes) &&
	       other_out->uid == geteuid();
}

static void set_timeout(int connection, uint64_t timeout_ns)
{
	/* Zero would mean none. */
	struct timeval timeout = { (time_t)(timeout_ns / NSEC_PER_SEC),
				   (suseconds_t)(timeout_ns % NSEC_PER_SEC / NSEC_PER_USEC) | 1 };

	if (timeout_ns == GPU_WAIT_FOREVER)
		return;
	setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
}

static void message_init(struct message *message, struct reply *reply, bool has_file)
{
	*message = (struct message){ .body = { reply, sizeof(*reply) } };
	message->header.msg_iov = &message->body;
	message->header.msg_iovlen = 1;
	message->header.msg_control = has_file ? message->control : NULL;
	message->header.msg_controllen = has_file ? sizeof(message->control) : 0;
}

/* The exporter's side */

static int open_export(const struct ipc_handle *handle, struct ipc_grant *grant_out, int *fd_out)
{
	struct tree_node *node;
	int ret = -ENOENT;

	pthread_mutex_lock(&lock);
	node = tree_at_or_above(exports, handle->number);
	if (node) {
		struct ipc_export *export = container_of(node, struct ipc_export, node);

		if (!memcmp(&export->handle, handle, sizeof(*handle)))
			ret = export->open(export, grant_out, fd_out);
	}
	pthread_mutex_unlock(&lock);
	return ret;
}

static void answer(int connection)
{
	struct reply reply = { 0 };
	struct ipc_handle handle;
	struct message message;
	int fd = -1;

	set_timeout(connection, REQUEST_TIMEOUT_NS);
	if (!is_same_user(connection, &(struct ucred){ 0 }) ||
	    recv(connection, &handle, sizeof(handle), 0) != sizeof(handle))
		return;
	reply.error = open_export(&handle, &reply.grant, &fd);
	message_init(&message, &reply, !reply.error);
	if (!reply.error) {
		struct cmsghdr *file = (struct cmsghdr *)message.control;

		file->cmsg_len = CMSG_LEN(sizeof(fd));
		file->cmsg_level = SOL_SOCKET;
		file->cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(file), &fd, sizeof(fd));
	}
	sendmsg(connection, &message.header, MSG_NOSIGNAL);
	if (!reply.error)
		close(fd);
}

static void *serve(void *unused)
{
	pthread_setname_np(pthread_self(), "gpu-ipc");
	for (;;) {
		int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

		/* The program may have closed the socket. */
		if (connection < 0 && (errno == EBADF || errno == ENOTSOCK || errno == EINVAL))
			return NULL;
		if (connection >= 0) {
			answer(connection);
			close(connection);
		} else {
			usleep(RETRY_US);
		}
	}
}

static int listen_and_serve(void)
{
	struct sockaddr_un address;
	pthread_t thread;

	if (getentropy(&own_name, sizeof(own_name)) ||
	    bind(listener, (struct sockaddr *)&address, address_of(own_name, &address)) ||
	    listen(listener, SOMAXCONN))
		return fail_system("listen for other processes");
	errno = thread_start(&thread, serve, NULL);
	if (errno)
		return fail_system("start a thread for other processes");
	pthread_detach(thread);
	return 0;
}

int ipc_own_name(uint64_t *process_out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int ret = 0;

	pthread_once(&once, watch_forks);
	pthread_mutex_lock(&lock);
	if (listener < 0) {
		listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
		ret = listener < 0 ? fail_system("open a socket") : listen_and_serve();
	}
	if (ret && listener >= 0) {
		close(listener);
		listener = -1;
	}
	*process_out = own_name;
	pthread_mutex_unlock(&lock);
	return ret;
}

int ipc_publish(struct ipc_export *export, enum ipc_kind kind)
{
	struct ipc_handle *handle = &export->handle;
	int ret = ipc_own_name(&handle->process);

	if (ret)
		return ret;
	if (getentropy(handle->secret, sizeof(handle->secret)))
		return fail_system("make a secret");
	handle->kind = kind;
	pthread_mutex_lock(&lock);
	handle->number = ++last_number;
	tree_insert(&exports, &export->node, handle->number);
	pthread_mutex_unlock(&lock);
	return 0;
}

void ipc_withdraw(struct ipc_export *export)
{
	pthread_mutex_lock(&lock);
	tree_remove(&exports, &export->node);
	pthread_mutex_unlock(&lock);
}

/* The importer's side */

static int dial(int connection, uint64_t process)
{
	struct sockaddr_un address;
	socklen_t size_bytes = address_of(process, &address);

	return (int)TEMP_FAILURE_RETRY(
		connect(connection, (struct sockaddr *)&address, size_bytes));
}

bool ipc_process_has_ended(uint64_t process)
{
	int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	bool has_ended = connection >= 0 && dial(connection, process) && errno == ECONNREFUSED;

	if (connection >= 0)
		close(connection);
	return has_ended;
}

static int fail_unanswered(void)
{
	return errno == EAGAIN ? fail(-ETIMEDOUT, "timed out waiting for its process") :
				 fail(-ENOENT, "its process has ended, or never existed");
}

/* Linux can report the end first, if the other side replies and closes at the same moment. */
static ssize_t receive(int connection, struct message *message, struct reply *reply)
{
	ssize_t got = 0;

	for (int tries = 0; tries < 2 && !got; tries++) {
		message_init(message, reply, true);
		got = TEMP_FAILURE_RETRY(recvmsg(connection, &message->header, MSG_CMSG_CLOEXEC));
	}
	return got;
}

static int ask(int connection, const struct ipc_handle *handle, struct reply *reply, int *fd_out)
{
	struct message message;
	struct ucred exporter;
	struct cmsghdr *file;

	if (dial(connection, handle->process))
		return fail_unanswered();
	if (!is_same_user(connection, &exporter))
		return fail(-EACCES, "its process belongs to another user");
	errno = 0;
	if (TEMP_FAILURE_RETRY(send(connection, handle, sizeof(*handle), MSG_NOSIGNAL)) < 0 ||
	    receive(connection, &message, reply) != sizeof(*reply))
		return fail_unanswered();
	if (reply->error == -ENOENT)
		return fail(-ENOENT, "what it named has been freed, or never existed");
	if (reply->error)
		return fail(-ENOMEM, "its process could not export it: %s",
			    strerror((int)-reply->error));
	file = CMSG_FIRSTHDR(&message.header);
	if (!file || file->cmsg_len != CMSG_LEN(sizeof(*fd_out)))
		return fail(-ENOMEM, "this process has too many open files");
	memcpy(fd_out, CMSG_DATA(file), sizeof(*fd_out));
	reply->grant.pid = exporter.pid;
	return 0;
}

int ipc_fetch(struct gpu_device *device, const struct gpu_ipc_handle *handle, enum ipc_kind kind,
	      struct ipc_grant *grant_out, int *fd_out)
{
	struct reply reply = { 0 };
	struct ipc_handle parsed;
	int connection, ret;

	memcpy(&parsed, handle, sizeof(parsed));
	if (parsed.kind != kind)
		return fail(-EINVAL,
			    "the handle that begins with %#" PRIx64 " is no IPC handle of %s",
			    parsed.kind, kind == IPC_MEMORY ? "memory" : "an event");
	connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (connection < 0)
		return fail_system("open a socket");
	set_timeout(connection, stall_timeout_ns(device));
	ret = ask(connection, &parsed, &reply, fd_out);
	close(connection);
	*grant_out = reply.grant;
	if (ret)
		return fail(ret, "cannot open IPC handle %016" PRIx64 ":%" PRIu64 ": %s",
			    parsed.process, parsed.number, error_text());
	return 0;
}

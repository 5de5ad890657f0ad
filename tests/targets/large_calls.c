// Calls that a signal would cut short, each with a child process at its other end where it needs one.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define SIZE (1 << 20)
#define LONG_TIMEOUT_SECONDS 1000

long calls, harmed;
void prepare(const char *name);
void make_call(void);
void call_in_a_thread(void);

static char buffer[SIZE];
static int ends[2]; // the child's, and ours
static int file, other_file;

static bool by_write(void)
{
	return write(ends[1], buffer, SIZE) == SIZE;
}

static bool by_writev(void)
{
	const struct iovec halves[] = { { buffer, SIZE / 2 }, { buffer + SIZE / 2, SIZE / 2 } };
	return writev(ends[1], halves, 2) == SIZE;
}

static bool by_sendfile(void)
{
	return sendfile(ends[1], file, &(off_t){ 0 }, SIZE) == SIZE;
}

static bool by_copy_file_range(void)
{
	return copy_file_range(file, &(off_t){ 0 }, other_file, &(off_t){ 0 }, SIZE, 0) == SIZE;
}

static bool by_recv(void)
{
	return recv(ends[1], buffer, SIZE, MSG_WAITALL) == SIZE;
}

static bool by_getrandom(void)
{
	return syscall(SYS_getrandom, buffer, SIZE, 0) == SIZE; // since 2.41, glibc's function makes no system call
}

static bool by_round_trip(void)
{
	bool is_whole = send(ends[1], buffer, 1, 0) == 1;
	while (recv(ends[1], buffer, 1, 0) < 0 && errno == EINTR)
		is_whole = false;
	return is_whole;
}

enum link { NO_LINK, PIPE, SOCKET, TERMINAL };
enum peer { READS = 1, WRITES = 2 };

static const struct kind {
	const char *name;
	bool (*call)(void);
	enum link link;
	unsigned peer;
} kinds[] = {
	{ "write", by_write, PIPE, READS },	    { "writev", by_writev, SOCKET, READS },
	{ "sendfile", by_sendfile, SOCKET, READS }, { "copy_file_range", by_copy_file_range, NO_LINK, 0 },
	{ "recv", by_recv, SOCKET, WRITES },	    { "getrandom", by_getrandom, NO_LINK, 0 },
	{ "pty", by_write, TERMINAL, READS },	    { "timeout", by_round_trip, SOCKET, READS | WRITES },
}, *kind;

static void serve(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(ends[1]);
	for (ssize_t size = SIZE; size > 0;) {
		if (kind->peer & READS)
			size = read(ends[0], buffer, SIZE);
		if (kind->peer & WRITES && size > 0)
			size = write(ends[0], buffer, (size_t)size);
	}
	_exit(0);
}

void prepare(const char *name)
{
	for (kind = kinds; strcmp(kind->name, name) != 0;)
		kind++;
	memset(buffer, 'x', SIZE);
	file = memfd_create("from", 0);
	other_file = memfd_create("to", 0);
	if (write(file, buffer, SIZE) != SIZE || (kind->link == PIPE && pipe(ends)) ||
	    (kind->link == SOCKET && socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) ||
	    (kind->link == TERMINAL && openpty(&ends[0], &ends[1], NULL, NULL, NULL)))
		abort();
	if (kind->call == by_round_trip)
		setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = LONG_TIMEOUT_SECONDS },
			   sizeof(struct timeval));
	if (kind->link != NO_LINK && fork() == 0)
		serve();
}

void make_call(void)
{
	harmed += !kind->call();
	calls++;
}

static void *call_forever(void *unused)
{
	for (;;)
		make_call();
	return NULL;
}

void call_in_a_thread(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, call_forever, NULL);
}

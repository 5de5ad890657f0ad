// A C program that comes to rest in a known stack, and prints what backtrace() makes of it.
// Arguments: the way there (plain, signal, altstack, thread-altstack, library), then spin or a way to wait.
#include <dlfcn.h>
#include <execinfo.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static
#define AFTER_CALL() __asm__ volatile("" ::: "memory")
#define MAX_FRAMES 64
#define ALTERNATE_STACK_SIZE (1 << 18)
#define LONG_TIME 1000

static const char *way;
static const char *how;
static const char *library;
static int *volatile nowhere;

static int is(const char *text, const char *wanted)
{
	return strcmp(text, wanted) == 0;
}

FRAME void leaf(void)
{
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);
	for (int i = 0; i < count; i++)
		printf("%p ", frames[i]);
	puts("");
	fflush(stdout);

#ifdef LOCALS_SIZE
	char locals[LOCALS_SIZE];
	__asm__ volatile("" : : "r"(locals) : "memory");
#endif
	char byte;
	int ends[2];
	struct epoll_event event;
	static int futex;
	static volatile int going = 1;
	while (is(how, "spin") && going)
		while (going)
			;
	if (is(how, "read") && pipe(ends) == 0)
		(void)!read(ends[0], &byte, 1);
	if (is(how, "poll"))
		poll(NULL, 0, -1);
	if (is(how, "sleep"))
		sleep(LONG_TIME);
	if (is(how, "futex"))
		syscall(SYS_futex, &futex, 0, 0, NULL);
	if (is(how, "epoll_wait"))
		epoll_wait(epoll_create1(0), &event, 1, -1);
	if (is(how, "socket") && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
	    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = LONG_TIME },
		       sizeof(struct timeval)) == 0)
		(void)!read(ends[0], &byte, 1);
	if (going)
		_exit(EXIT_FAILURE); // the wait was disturbed
}

FRAME void handler(int signal)
{
	leaf();
	AFTER_CALL();
}

// Its first instruction faults, so that one byte earlier is another function.
FRAME void faulting(int *pointer)
{
	*pointer = 1; // line: faulting
}

FRAME void inner(void)
{
	if (is(way, "plain"))
		leaf(); // line: inner
	else if (is(way, "library"))
		((void (*)(void (*)(void)))dlsym(dlopen(library, RTLD_NOW), "library_call"))(leaf);
	else
		faulting(nowhere); // line: fault in inner
	AFTER_CALL();
}

__attribute__((always_inline)) static inline void inlined(void)
{
	inner(); // line: inlined
	AFTER_CALL();
}

// Its call is its last instruction, so that the return address is in the next function.
__attribute__((noreturn)) FRAME void never_returns(void)
{
	inlined(); // line: never_returns
	__builtin_unreachable();
}

FRAME void *outer(void *unused)
{
	stack_t alternate = { .ss_size = ALTERNATE_STACK_SIZE };
	if (strstr(way, "altstack")) {
		alternate.ss_sp = malloc(ALTERNATE_STACK_SIZE);
		sigaltstack(&alternate, NULL);
	}
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK }, NULL);
	never_returns(); // line: outer
}

int main(int argc, char **argv)
{
	way = argv[1];
	how = argv[2];
	library = argv[3];
	pthread_t thread;
	if (is(way, "thread-altstack") && pthread_create(&thread, NULL, outer, NULL) == 0)
		pthread_join(thread, NULL);
	else
		outer(NULL); // line: main
	return EXIT_FAILURE;
}

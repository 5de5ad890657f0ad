// Does what makes tracing hard. The argument picks which; see main.
#include "../../compat/compat.h"

#include <errno.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static
#define SPINNERS 3
#define SMALL_STACK (64 << 10)
#define EXEC_AFTER_US 2000
#define WORK_BETWEEN_EXECS 10000000
#define WORK_BETWEEN_SURPRISES 200000
#define SURPRISE_SIZE (16 << 10)

static char **arguments;
static volatile sig_atomic_t received;
static volatile int asked;
static int quiet_epoll;

static void say(const char *line)
{
	dprintf(STDOUT_FILENO, "%s\n", line);
}

FRAME void *spin(void *unused)
{
	static volatile int going = 1;
	while (going)
		;
	return NULL;
}

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, function, NULL) != 0)
		exit(EXIT_FAILURE);
	return thread;
}

static void count_signal(int signal)
{
	received++;
}

static void *wait_for_question(void *unused)
{
	char byte;
	(void)!read(STDIN_FILENO, &byte, 1);
	asked = 1;
	return NULL;
}

// Sends itself signals until it gets a line of input, and then says how many went and came.
static void signal_storm(void)
{
	long sent = 0;
	signal(SIGRTMIN, count_signal);
	start(wait_for_question);
	say("ready");
	while (!asked)
		sent += raise(SIGRTMIN) == 0;
	dprintf(STDOUT_FILENO, "%ld %ld\n", sent, (long)received);
}

static void *exec_again(void *unused)
{
	usleep(EXEC_AFTER_US);
	execl("/proc/self/exe", arguments[0], "exec-again", NULL);
	exit(EXIT_FAILURE);
}

static void *nothing(void *unused)
{
	return NULL;
}

static void exec_from_a_thread(void)
{
	for (int i = 0; i < SPINNERS; i++)
		start(spin);
	start(exec_again);
	spin(NULL);
}

// The parent waits in state D for as long as the child lives.
FRAME void stuck_in_vfork(void)
{
	// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	if (vfork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		say("ready");
		pause();
		_exit(EXIT_SUCCESS);
	}
	// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	say("woken");
}

static void run_generated_code(void)
{
#ifdef __aarch64__
	static const unsigned char jump_to_itself[] = { 0x00, 0x00, 0x00, 0x14 };
#else
	static const unsigned char jump_to_itself[] = { 0xeb, 0xfe };
#endif
	void *code = mmap(NULL, sizeof jump_to_itself, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	memcpy(code, jump_to_itself, sizeof jump_to_itself);
	__builtin___clear_cache(code, (char *)code + sizeof jump_to_itself);
	say("ready");
	((void (*)(void))code)();
}

FRAME void successor(void)
{
	say("ready");
	spin(NULL);
	say("woken");
}

static void take_id(pid_t pid)
{
	struct clone_args wish = { .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1 };
	if (syscall(SYS_clone3, &wish, sizeof wish) == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		successor();
	}
	wait(NULL);
}

FRAME void *wait_in_epoll(void *unused)
{
	struct epoll_event event;
	epoll_wait(quiet_epoll, &event, 1, -1);
	say("woken");
	return NULL;
}

static void start_crowd(long count)
{
	quiet_epoll = epoll_create1(0);
	pthread_attr_t small;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, SMALL_STACK);
	for (pthread_t thread; count-- > 0;)
		if (pthread_create(&thread, &small, wait_in_epoll, NULL) != 0)
			exit(EXIT_FAILURE);
	say("ready");
	spin(NULL);
}

static int is_cut_short(const char *call)
{
	static char buffer[SURPRISE_SIZE];
	struct epoll_event event;
	if (strcmp(call, "sendfile") == 0) { // from the end of a file, so it gives 0
		static int empty;
		empty = empty ? empty : memfd_create("empty", 0);
		return sendfile(STDOUT_FILENO, empty, NULL, sizeof buffer) != 0;
	}
	if (strcmp(call, "getrandom") == 0)
		return syscall(SYS_getrandom, buffer, sizeof buffer, 0) != sizeof buffer;
	return syscall(SYS_epoll_pwait2, quiet_epoll, &event, 1, &(struct timespec){ .tv_nsec = 1 }, NULL, 0) < 0 &&
	       errno == EINTR;
}

// Computes, with a brief call now and then, until a call is cut short.
static void surprise(const char *call)
{
	quiet_epoll = epoll_create1(0);
	prctl(PR_SET_TIMERSLACK, 1);
	say("ready");
	do {
		for (volatile int i = 0; i < WORK_BETWEEN_SURPRISES; i++)
			;
	} while (!is_cut_short(call));
	say("harmed");
	spin(NULL);
}

static int is(const char *wanted)
{
	return strcmp(arguments[1], wanted) == 0;
}

int main(int argc, char **argv)
{
	arguments = argv;
	if (is("signals"))
		signal_storm();
	if (is("exec") || is("exec-forever") || is("churn"))
		say("ready");
	if (is("exec-forever") || is("exec-alone")) {
		for (volatile int i = 0; i < WORK_BETWEEN_EXECS; i++)
			;
		execl("/proc/self/exe", argv[0], "exec-alone", NULL);
	}
	if (is("exec") || is("exec-again"))
		exec_from_a_thread();
	while (is("churn"))
		pthread_join(start(nothing), NULL);
	if (is("vfork")) {
		start(spin);
		stuck_in_vfork();
	}
	if (is("zombie-leader")) {
		start(spin);
		say("ready");
		pthread_exit(NULL);
	}
	if (is("take-id"))
		take_id((pid_t)strtol(argv[2], NULL, 10));
	if (is("crowd"))
		start_crowd(strtol(argv[2], NULL, 10));
	if (is("surprise"))
		surprise(argv[2]);
	if (is("generated"))
		run_generated_code();
	return EXIT_SUCCESS;
}

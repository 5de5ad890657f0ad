// A family of processes that do at once all that makes tracing hard. It greets with the ids of the one that takes
// signals and of the one in epoll_wait. A line of input ends the signals, and gets how many were sent. Each further
// line gets how many were taken, how many waits were disturbed, and how many of the family have ended.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAUSE_US = 2000, LIFE_US = 20000, SIGNALS_IN_A_BURST = 50, WORK = 100000 };

static struct {
	_Atomic long sent, taken, disturbed, ending;
} * shared;
static pid_t taker;

static pthread_t start(void *(*function)(void *))
{
	pthread_t thread;
	while (pthread_create(&thread, NULL, function, NULL) != 0) // refused while another thread is in exec
		usleep(PAUSE_US);
	return thread;
}

static pid_t spawn(void *(*function)(void *))
{
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		function(NULL);
		_exit(EXIT_SUCCESS);
	}
	return child;
}

static void *work(void *unused)
{
	for (volatile int i = 0; i < WORK; i++)
		;
	return NULL;
}

static void count_signal(int signal)
{
	shared->taken++;
}

static void *churn(void *unused)
{
	for (;; usleep(PAUSE_US))
		pthread_join(start(work), NULL);
	return NULL;
}

static void *take_signals(void *unused)
{
	start(churn);
	for (;;)
		work(NULL);
	return NULL;
}

static void *send_signals(void *unused)
{
	for (; !shared->ending; usleep(PAUSE_US))
		for (int i = 0; i < SIGNALS_IN_A_BURST; i++)
			shared->sent += sigqueue(taker, SIGRTMIN, (union sigval){ 0 }) == 0;
	return NULL;
}

static void *wait_in_epoll(void *unused)
{
	struct epoll_event event;
	for (int epoll = epoll_create1(0);; shared->disturbed++)
		epoll_wait(epoll, &event, 1, -1);
	return NULL;
}

static void *lose_leader(void *unused)
{
	start(churn);
	pthread_exit(NULL);
}

static void *stick_in_vfork(void *unused)
{
	// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	if (vfork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		pause();
		_exit(EXIT_SUCCESS);
	}
	// NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
	return NULL;
}

static void *exec_soon(void *unused)
{
	usleep(LIFE_US);
	execl("/proc/self/exe", "soak", "exec", NULL);
	abort();
}

static void *exec_from_a_thread(void *unused)
{
	start(exec_soon);
	return churn(NULL);
}

static void *live_briefly(void *unused)
{
	start(churn);
	usleep(LIFE_US);
	return work(NULL);
}

static void *have_children(void *unused)
{
	for (;; usleep(LIFE_US))
		waitpid(spawn(live_briefly), NULL, 0);
	return NULL;
}

int main(int argc, char **argv)
{
	// The thread that calls exec passes on its own setting.
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (argc > 1)
		exec_from_a_thread(NULL);
	shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	signal(SIGRTMIN, count_signal);
	pid_t children[] = { taker = spawn(take_signals), spawn(wait_in_epoll),	     spawn(lose_leader),
			     spawn(stick_in_vfork),	  spawn(exec_from_a_thread), spawn(have_children) };
	pid_t sender = spawn(send_signals);
	dprintf(STDOUT_FILENO, "%d %d\n", taker, children[1]);
	(void)getchar();
	shared->ending = 1;
	waitpid(sender, NULL, 0);
	dprintf(STDOUT_FILENO, "%ld\n", shared->sent);
	while (getchar() != EOF) {
		int ended = 0;
		for (size_t i = 0; i < sizeof children / sizeof *children; i++)
			ended += waitpid(children[i], NULL, WNOHANG) != 0;
		dprintf(STDOUT_FILENO, "%ld %ld %d\n", shared->taken, shared->disturbed, ended);
	}
	return EXIT_SUCCESS;
}

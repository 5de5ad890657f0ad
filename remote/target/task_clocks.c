#include "target/task_clocks.h"

#include "base/quiet_thread.h"
#include "base/util.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SCHED_FILE_SIZE (4 * MF_KIB)
#define READER_STACK_SIZE (128 * MF_KIB)
// A few time slices. The readers have had the whole dump's time before.
#define PATIENCE (10 * MF_MILLISECOND)

struct mf_clock_reader {
	int cpu;
	pthread_t thread;
	bool is_started;
	sem_t may_go_on; // posted once when the thread is on its CPU, and once when it may end
	sem_t has_read;
	uint64_t clock, read_at;
};

// A line is "KEY   :   123", or has milliseconds with six decimals, which are given as nanoseconds.
static uint64_t value_of(const char *text, const char *key)
{
	const char *line = strstr(text, key);
	const char *colon = line ? strchr(line, ':') : NULL;
	if (!colon)
		return 0;
	char *rest;
	uint64_t value = strtoull(colon + 1, &rest, 10);
	return *rest == '.' ? value * MF_MILLISECOND + strtoull(rest + 1, NULL, 10) : value;
}

static bool read_sched_file(int directory, const char *path, char text[SCHED_FILE_SIZE])
{
	int fd = mf_opened(openat(directory, path, O_RDONLY | O_CLOEXEC));
	if (fd < 0)
		return false;
	ssize_t length = read(fd, text, SCHED_FILE_SIZE - 1);
	close(fd);
	text[MF_MAX(length, 0)] = '\0';
	return length > 0;
}

// The keys are longer than a thread's name, which comes first in the file, can be.
#define START_KEY "\nse.exec_start    "

struct mf_last_run mf_read_last_run(int directory, const char *path)
{
	char text[SCHED_FILE_SIZE];
	uint64_t time = read_sched_file(directory, path, text) ? value_of(text, START_KEY) : 0;
	if (!time)
		return (struct mf_last_run){ 0 };
	// Since Linux 6.12 a thread that has just blocked may yet be moved to another CPU. Its load is then brought up
	// to date by the new CPU's clock, and its start is not.
	uint64_t updated = value_of(text, "\nse.avg.last_update_time");
	return (struct mf_last_run){ MF_MAX(time, updated), value_of(text, "\nnr_voluntary_switches") };
}

static void *read_clock(void *arg)
{
	struct mf_clock_reader *reader = arg;
	char path[sizeof "/proc/self/task/-2147483648/sched"];
	char text[SCHED_FILE_SIZE];
	snprintf(path, sizeof path, "/proc/self/task/%d/sched", (int)syscall(SYS_gettid));
	TEMP_FAILURE_RETRY(sem_wait(&reader->may_go_on));
	if (sched_getcpu() == reader->cpu) {
		mf_clock(CLOCK_THREAD_CPUTIME_ID); // has the scheduler note that we run now
		if (read_sched_file(AT_FDCWD, path, text) && sched_getcpu() == reader->cpu)
			reader->clock = value_of(text, START_KEY);
	}
	reader->read_at = mf_now();
	sem_post(&reader->has_read);
	TEMP_FAILURE_RETRY(sem_wait(&reader->may_go_on));
	return NULL;
}

static void move_to(const struct mf_clock_reader *reader, int cpu)
{
	cpu_set_t only;
	CPU_ZERO(&only);
	CPU_SET((size_t)cpu, &only);
	pthread_setaffinity_np(reader->thread, sizeof only, &only);
}

static void start(struct mf_clock_reader *reader)
{
	pthread_attr_t attributes;
	sem_init(&reader->may_go_on, 0, 0);
	sem_init(&reader->has_read, 0, 0);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, READER_STACK_SIZE);
	reader->is_started = mf_start_quiet_thread(&reader->thread, &attributes, read_clock, reader) == 0;
	pthread_attr_destroy(&attributes);
	if (!reader->is_started)
		return;
	move_to(reader, reader->cpu);
	sem_post(&reader->may_go_on);
}

static const struct mf_clock_reader *find_reader(const struct mf_task_clocks *clocks, int cpu)
{
	MF_EACH(reader, &clocks->readers)
		if ((*reader)->cpu == cpu)
			return *reader;
	return NULL;
}

void mf_task_clocks_want(struct mf_task_clocks *clocks, int cpu)
{
	if (find_reader(clocks, cpu))
		return;
	struct mf_clock_reader *reader = mf_calloc(1, sizeof *reader);
	if (!reader || !mf_vec_push(&clocks->readers, reader)) {
		free(reader);
		return;
	}
	reader->cpu = cpu;
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_ISSET((size_t)cpu, &allowed))
		start(reader);
}

void mf_task_clocks_finish(struct mf_task_clocks *clocks)
{
	struct timespec deadline = mf_timespec(mf_clock(CLOCK_REALTIME) + PATIENCE);
	MF_EACH(entry, &clocks->readers) {
		struct mf_clock_reader *reader = *entry;
		if (!reader->is_started)
			continue;
		TEMP_FAILURE_RETRY(sem_timedwait(&reader->has_read, &deadline));
		// Even to end, the thread needs a CPU, and a real-time thread may never give up that one.
		move_to(reader, sched_getcpu());
		sem_post(&reader->may_go_on);
		pthread_join(reader->thread, NULL);
		reader->is_started = false;
	}
}

uint64_t mf_task_clock_at(const struct mf_task_clocks *clocks, int cpu, uint64_t time)
{
	const struct mf_clock_reader *reader = find_reader(clocks, cpu);
	if (!reader)
		return 0;
	uint64_t since = reader->read_at > time ? reader->read_at - time : 0;
	return reader->clock > since ? reader->clock - since : 0;
}

void mf_task_clocks_free(struct mf_task_clocks *clocks)
{
	mf_task_clocks_finish(clocks);
	MF_EACH(reader, &clocks->readers)
		free(*reader);
	mf_vec_free(&clocks->readers);
}

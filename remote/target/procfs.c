#include "target/procfs.h"

#include "base/util.h"
#include "base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct mf_process_path mf_process_path(pid_t pid, const char *name)
{
	struct mf_process_path path;
	snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, name);
	return path;
}

char *mf_proc_read(int directory, const char *path, size_t *size)
{
	int fd = mf_opened(openat(directory, path, O_RDONLY | O_CLOEXEC));
	if (fd < 0)
		return NULL;
	MF_VEC(char) text = { 0 };
	ssize_t length;
	do {
		length = -1;
		if (mf_vec_reserve(&text, text.count + MF_PAGE_SIZE))
			length = TEMP_FAILURE_RETRY(read(fd, text.items + text.count, text.capacity - text.count));
		text.count += length > 0 ? (size_t)length : 0;
	} while (length > 0);
	int read_errno = errno;
	close(fd);
	if (length < 0) {
		free(text.items);
		errno = read_errno;
		return NULL;
	}
	text.items[text.count] = '\0';
	if (size)
		*size = text.count;
	// Each handle keeps some of these texts, and most are far smaller than their buffer.
	return mf_shrink(text.items, text.count + 1);
}

static void parse_ids(char *text, unsigned ids[MF_ID_KINDS])
{
	for (int i = 0; i < MF_ID_KINDS; i++)
		ids[i] = (unsigned)strtoul(text, &text, 10);
}

static void parse_field(const char *key, char *value, struct mf_proc_status *ret)
{
	if (strcmp(key, "Name") == 0) {
		snprintf(ret->name, sizeof ret->name, "%s", value);
	} else if (strcmp(key, "State") == 0) {
		ret->state = value[0];
	} else if (strcmp(key, "Tgid") == 0) {
		ret->tgid = (pid_t)strtol(value, NULL, 10);
	} else if (strcmp(key, "PPid") == 0) {
		ret->parent = (pid_t)strtol(value, NULL, 10);
	} else if (strcmp(key, "SigCgt") == 0) {
		ret->caught_signals = strtoull(value, NULL, 16);
	} else if (strcmp(key, "TracerPid") == 0) {
		ret->tracer = (pid_t)strtol(value, NULL, 10);
	} else if (strcmp(key, "Pid") == 0 || strcmp(key, "NSpid") == 0) {
		const char *innermost = strrchr(value, '\t');
		ret->namespaced = innermost != NULL;
		ret->inner_tid = (pid_t)strtol(innermost ? innermost : value, NULL, 10);
	} else if (strcmp(key, "Threads") == 0) {
		ret->threads = strtoul(value, NULL, 10);
	} else if (strcmp(key, "VmSize") == 0) {
		ret->has_memory = strtoull(value, NULL, 10) > 0;
	} else if (strcmp(key, "Uid") == 0) {
		parse_ids(value, ret->uid);
	} else if (strcmp(key, "Gid") == 0) {
		parse_ids(value, ret->gid);
	} else if (strcmp(key, "CapPrm") == 0) {
		ret->permitted_capabilities = strtoull(value, NULL, 16);
	} else if (strcmp(key, "CapEff") == 0) {
		ret->effective_capabilities = strtoull(value, NULL, 16);
	} else if (strstr(key, "voluntary_ctxt_switches")) {
		ret->counts_switches = true;
		ret->context_switches += strtoull(value, NULL, 10);
		if (key[0] == 'v')
			ret->voluntary_switches = strtoull(value, NULL, 10);
	}
}

bool mf_proc_read_status(int directory, const char *path, struct mf_proc_status *ret)
{
	char *text = mf_proc_read(directory, path, NULL);
	if (!text)
		return false;
	*ret = (struct mf_proc_status){ 0 };
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *key = strsep(&line, ":");
		if (line)
			parse_field(key, line + (line[0] == '\t'), ret);
	}
	free(text);
	return true;
}

bool mf_proc_read_status_of(pid_t pid, struct mf_proc_status *ret)
{
	return mf_proc_read_status(AT_FDCWD, mf_process_path(pid, "status").text, ret);
}

uint64_t mf_proc_stat_field(const char *text, enum mf_stat_field wanted)
{
	enum { NAME_FIELD = 2 };
	const char *field = text ? strrchr(text, ')') : NULL;
	for (unsigned number = NAME_FIELD; field && number < wanted; number++)
		field = strchr(field + 1, ' ');
	return field ? strtoull(field, NULL, 10) : 0;
}

uint64_t mf_proc_read_stat(int directory, const char *path, enum mf_stat_field wanted)
{
	char *text = mf_proc_read(directory, path, NULL);
	uint64_t value = mf_proc_stat_field(text, wanted);
	free(text);
	return value;
}

uint64_t mf_proc_stat_start(const char *text)
{
	return mf_proc_stat_field(text, MF_STAT_START_TIME) * (MF_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static uint64_t read_start_time(int thread_directory)
{
	char *text = mf_proc_read(thread_directory, "../stat", NULL);
	uint64_t start = mf_proc_stat_start(text);
	free(text);
	uint64_t today = mf_clock(CLOCK_REALTIME);
	return today - (mf_clock(CLOCK_BOOTTIME) - start);
}

int mf_open_thread_directory(pid_t pid)
{
	return mf_opened(open(mf_process_path(pid, "task").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool mf_proc_identify(int thread_directory, struct mf_identity *ret)
{
	struct mf_proc_status status;
	ret->started_at = read_start_time(thread_directory);
	if (!mf_proc_read_status(thread_directory, "../status", &status))
		return false;
	ret->inner_pid = status.inner_tid;
	memcpy(ret->uid, status.uid, sizeof ret->uid);
	return true;
}

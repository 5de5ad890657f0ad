// The kernel gives out process ids in order, and /proc/loadavg tells the latest id. So an update that finds no new
// process costs one read.
#include "common/family.h"

#include "common/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <math.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_NEW_IDS 2000	  // with more new ids, listing /proc is quicker
#define SECONDS_BETWEEN_SCANS 0.1 // of /proc, when /proc/loadavg is of no use
#define SECONDS_TO_APPEAR 0.1	  // a new process gets its id before /proc lists the process
#define STATUS_START_SIZE 512
#define ELDERS 4 // the oldest members, which do most of the spawning
#define SECONDS_BETWEEN_COUNTS 0.005
#define REAPED_FAULTS_AFTER_NAME 9 // the place of cminflt in /proc/PID/stat

struct lineage {
	pid_t pid, parent;
};

static pid_t field(const char *status, const char *key)
{
	const char *found = strstr(status, key);
	return found ? (pid_t)strtol(found + strlen(key), NULL, 10) : 0;
}

// After a failure to open something in /proc, which usually means that a process has ended.
static void check_for_shortage(struct family *family)
{
	if ((errno != EMFILE && errno != ENFILE) || family->lacked_descriptors)
		return;
	family->lacked_descriptors = true;
	cli_say("cannot look for subprocesses, so some may be missing: %s", strerror(errno));
}

// False if no process or thread has the id. A thread's `parent` is 0.
static bool read_lineage(struct family *family, pid_t pid, struct lineage *ret)
{
	char text[STATUS_START_SIZE];
	snprintf(text, sizeof text, "/proc/%d/status", pid);
	int fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		check_for_shortage(family);
		return false;
	}
	ssize_t size = read(fd, text, sizeof text - 1);
	close(fd);
	text[size > 0 ? size : 0] = '\0';
	*ret = (struct lineage){ pid, field(text, "\nTgid:") == pid ? field(text, "\nPPid:") : 0 };
	return true;
}

static bool lives(const struct family_member *member)
{
	return faccessat(member->directory, "stat", F_OK, 0) == 0;
}

static bool is_member(const struct family *family, pid_t pid)
{
	EACH(member, &family->members)
		if (member->pid == pid && lives(member))
			return true;
	return false;
}

static bool add_member(struct family *family, pid_t pid)
{
	char path[sizeof "/proc/-2147483648"];
	snprintf(path, sizeof path, "/proc/%d", pid);
	struct family_member member = { pid, open(path, O_PATH | O_CLOEXEC) };
	if (member.directory >= 0)
		list_push(&family->members, member);
	else
		check_for_shortage(family);
	return member.directory >= 0;
}

static bool adopt(struct family *family, struct lineage lineage)
{
	if (lineage.pid == getpid() || !is_member(family, lineage.parent) || is_member(family, lineage.pid) ||
	    !add_member(family, lineage.pid))
		return false;
	list_push(&family->news, lineage.pid);
	return true;
}

static void scan_all(struct family *family)
{
	LIST(struct lineage) all = { 0 };
	DIR *directory = opendir("/proc");
	if (!directory)
		check_for_shortage(family);
	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		struct lineage lineage;
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (pid > 0 && read_lineage(family, pid, &lineage))
			list_push(&all, lineage);
	}
	if (directory)
		closedir(directory);
	// Ids wrap around, so a child can come before its parent.
	for (bool grew = true; grew;) {
		grew = false;
		EACH(lineage, &all)
			grew |= adopt(family, *lineage);
	}
	list_free(&all);
	family->scanned_at = clock_now();
}

static void look_for_absentees(struct family *family, double now)
{
	size_t kept = 0;
	EACH(absentee, &family->absentees) {
		struct lineage lineage;
		if (read_lineage(family, absentee->pid, &lineage))
			adopt(family, lineage);
		else if (now - absentee->since < SECONDS_TO_APPEAR)
			family->absentees.items[kept++] = *absentee;
	}
	family->absentees.count = kept;
}

static void forget_ended(struct family *family)
{
	size_t kept = 0;
	EACH(member, &family->members) {
		if (lives(member))
			family->members.items[kept++] = *member;
		else
			close(member->directory);
	}
	family->members.count = kept;
}

static pid_t read_last_pid(const struct family *family)
{
	char text[STATUS_START_SIZE];
	ssize_t size = pread(family->loadavg, text, sizeof text - 1, 0);
	text[size > 0 ? size : 0] = '\0';
	const char *last_field = strrchr(text, ' ');
	return last_field ? (pid_t)strtol(last_field, NULL, 10) : 0;
}

void family_init(struct family *family, pid_t ancestor)
{
	*family = (struct family){ .loadavg = open("/proc/loadavg", O_RDONLY | O_CLOEXEC), .scanned_at = -INFINITY };
	// Some containers mount a file of their own over /proc/loadavg.
	struct statfs system;
	if (family->loadavg >= 0 && (fstatfs(family->loadavg, &system) != 0 || system.f_type != PROC_SUPER_MAGIC)) {
		close(family->loadavg);
		family->loadavg = -1;
	}
	add_member(family, ancestor);
}

void family_add_ancestor(struct family *family, pid_t ancestor)
{
	add_member(family, ancestor);
}

// A process's count of its reaped children's page faults grows with every child, however short its life.
static bool elders_have_reaped(struct family *family, double now)
{
	if (now - family->reaped_read_at < SECONDS_BETWEEN_COUNTS)
		return false;
	unsigned long total = 0;
	for (size_t i = 0; i < family->members.count && i < ELDERS; i++) {
		char text[STATUS_START_SIZE];
		int fd = openat(family->members.items[i].directory, "stat", O_RDONLY | O_CLOEXEC);
		ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text - 1);
		if (fd >= 0)
			close(fd);
		text[size > 0 ? size : 0] = '\0';
		const char *at = strrchr(text, ')');
		for (int skipped = 0; at && skipped < REAPED_FAULTS_AFTER_NAME; skipped++)
			at = strchr(at + 1, ' ');
		total += at ? strtoul(at, NULL, 10) : 0;
	}
	bool has_changed = total != family->reaped_faults;
	family->reaped_faults = total;
	family->reaped_read_at = now;
	return has_changed;
}

void family_update(struct family *family)
{
	double now = clock_now();
	pid_t previous = family->last_pid;
	pid_t last = family->last_pid = read_last_pid(family);
	bool must_scan = last ? !previous || last < previous || last - previous > MAX_NEW_IDS :
				now - family->scanned_at > SECONDS_BETWEEN_SCANS;
	family->news.count = 0;
	if (must_scan)
		scan_all(family);
	// Even a full scan can miss the youngest process.
	for (pid_t pid = must_scan ? last : previous + 1; last && pid <= last; pid++)
		list_push(&family->absentees, ((struct family_absentee){ pid, now }));
	look_for_absentees(family, now);
	family->has_newborns = family->news.count || (last != previous && elders_have_reaped(family, now));
	if (family->news.count)
		forget_ended(family);
}

void family_free(struct family *family)
{
	EACH(member, &family->members)
		close(member->directory);
	if (family->loadavg >= 0)
		close(family->loadavg);
	list_free(&family->members);
	list_free(&family->absentees);
	list_free(&family->news);
}

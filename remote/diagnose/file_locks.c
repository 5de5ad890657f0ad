#include "diagnose/file_locks.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// Beyond the deadline, since /proc/locks has to stand in for a search that ran out of time.
#define TIME_FOR_TABLE (50 * MF_MILLISECOND)
#define LOCK_KEY "\nlock:"
enum { COMPARE_FILES = 0 }; // KCMP_FILE

static char *read_fdinfo(const struct mf_holder *holder)
{
	return mf_proc_read(AT_FDCWD, mf_holder_path(holder, "fdinfo").text, NULL);
}

// Notes once for the inventory which file each descriptor is of, so that a search need read only a few again.
static void examine_files(struct mf_inventory *inventory, uint64_t deadline)
{
	for (; inventory->files_examined < inventory->files.count && mf_now() < deadline; inventory->files_examined++) {
		struct mf_holder *holder = &inventory->files.items[inventory->files_examined];
		char *fdinfo = holder->is_device ? NULL : read_fdinfo(holder);
		holder->inode = mf_fdinfo_number(fdinfo, "\nino:");
		holder->had_lock = fdinfo && strstr(fdinfo, LOCK_KEY);
		free(fdinfo);
	}
}

// Subvolumes of btrfs share a device and repeat inode numbers. Only stat tells them apart, and btrfs has no server.
static bool is_in_same_subvolume(const struct mf_holder *a, const struct mf_holder *b)
{
	struct stat first;
	struct stat second;
	return stat(mf_holder_path(a, "fd").text, &first) == 0 && stat(mf_holder_path(b, "fd").text, &second) == 0 &&
	       first.st_dev == second.st_dev;
}

static bool is_waiters_own(const struct mf_lock_request *request, const struct mf_holder *holder,
			   const struct mf_file_lock *held)
{
	const struct mf_holder *waiter = &request->waiter;
	if (held->family != request->lock.family)
		return false;
	if (held->family == MF_POSIX_LOCK)
		return holder->pid == waiter->pid;
	if (holder->pid == waiter->pid && holder->fd == waiter->fd)
		return true;
	// Before flock waits, it drops the lock that its open file had.
	return held->family == MF_OFD_LOCK &&
	       syscall(SYS_kcmp, waiter->reader, holder->reader, COMPARE_FILES, waiter->fd, holder->fd) == 0;
}

static void add_locks_of(const struct mf_holder *holder, const struct mf_lock_request *request, struct mf_blockers *ret)
{
	char *fdinfo = read_fdinfo(holder);
	bool is_on_same_mount = mf_fdinfo_number(fdinfo, "\nmnt_id:") == request->mount;
	struct mf_blocker blocker = { .holder = holder->pid };
	const struct mf_file_lock *held = &blocker.lock;
	for (const char *line = fdinfo; line && (line = strstr(line, LOCK_KEY));) {
		line += strlen(LOCK_KEY);
		if (mf_parse_file_lock(line, &blocker.lock) && mf_lock_conflicts(request, held) &&
		    (is_on_same_mount || held->device == request->lock.device) &&
		    (!request->lock.inode || held->inode == request->lock.inode) &&
		    (!request->is_on_btrfs || is_in_same_subvolume(holder, &request->waiter)) &&
		    !is_waiters_own(request, holder, held) && !mf_vec_push(&ret->list, blocker))
			break;
	}
	free(fdinfo);
}

static int compare_locks(const struct mf_file_lock *a, const struct mf_file_lock *b)
{
	if (a->taker != b->taker)
		return MF_COMPARE(a->taker, b->taker);
	return a->first != b->first ? MF_COMPARE(a->first, b->first) : MF_COMPARE(a->last, b->last);
}

bool mf_is_same_lock(const struct mf_blocker *a, const struct mf_blocker *b)
{
	return compare_locks(&a->lock, &b->lock) == 0;
}

static int compare_blockers(const void *left, const void *right)
{
	const struct mf_blocker *a = left;
	const struct mf_blocker *b = right;
	int order = compare_locks(&a->lock, &b->lock);
	return order ? order : MF_COMPARE(a->holder, b->holder);
}

bool mf_find_blockers(struct mf_inventory *inventory, const struct mf_lock_request *request, uint64_t deadline,
		      struct mf_blockers *ret)
{
	examine_files(inventory, deadline);
	ret->list.count = 0;
	// The descriptors that had no lock, which may be those of thousands of waiters, are read only if the lock has
	// changed hands.
	for (int had_lock = 1; had_lock >= 0 && !ret->list.count; had_lock--) {
		MF_EACH(holder, &inventory->files) {
			bool may_be_same_file = request->lock.inode && !holder->is_device ?
							holder->inode == request->lock.inode :
							holder->key == request->waiter.key;
			if (may_be_same_file && holder->had_lock == had_lock && (had_lock || mf_now() < deadline))
				add_locks_of(holder, request, ret);
		}
	}
	mf_vec_sort(&ret->list, compare_blockers);
	return mf_now() < deadline;
}

// For a holder whose descriptors we may not read. Gives false unless just one lock is in the way. For each page of
// the table the kernel walks it from its start, while no lock on the host can change, so a long one is given up.
static bool find_in_table(const struct mf_lock_request *request, struct mf_file_lock *ret)
{
	FILE *table = request->is_on_btrfs ? NULL : MF_ALLOCATING(fopen("/proc/locks", "re"));
	if (!table)
		return false;
	uint64_t deadline = mf_now() + MF_INVENTORY_TIME;
	size_t count = 0;
	for (char line[MF_LOCK_LINE_SIZE]; count <= 1 && mf_now() < deadline && fgets(line, sizeof line, table);) {
		struct mf_file_lock held;
		if (mf_parse_file_lock(line, &held) && held.device == request->lock.device &&
		    held.inode == request->lock.inode && mf_lock_conflicts(request, &held) &&
		    held.taker != request->waiter.pid && !count++)
			*ret = held;
	}
	bool is_whole = feof(table);
	fclose(table);
	return is_whole && count == 1 && ret->taker > 0;
}

static const char *name_process(struct mf_pool *texts, pid_t pid, pid_t waiter)
{
	struct mf_proc_status status;
	if (pid == waiter)
		return "this process";
	const char *text = mf_proc_read_status_of(pid, &status) ?
				   mf_pool_format(texts, "process %d (%s)", pid, status.name) :
				   mf_pool_format(texts, "process %d", pid);
	return text ? text : "";
}

static const char *name_taker(const struct mf_lock_request *request, struct mf_pool *texts, struct mf_wait *wait)
{
	struct mf_file_lock held = { 0 };
	if (!find_in_table(request, &held))
		return "";
	if (held.family != MF_POSIX_LOCK)
		return mf_pool_format(texts, " that process %d took", held.taker);
	wait->process = held.taker;
	return mf_pool_format(texts, " held by %s", name_process(texts, held.taker, request->waiter.pid));
}

// Of those that share a lock, its taker is named.
static const char *name_holders(const struct mf_blockers *blockers, bool are_all, pid_t waiter, struct mf_pool *texts,
				struct mf_wait *wait)
{
	const struct mf_blocker *first = blockers->list.items;
	const struct mf_blocker *named = first;
	struct mf_map holders = { 0 };
	MF_EACH(blocker, &blockers->list) {
		mf_map_put(&holders, (uint64_t)blocker->holder, blocker);
		if (named->holder != named->lock.taker && blocker->holder == blocker->lock.taker)
			named = blocker;
	}
	size_t count = holders.count;
	mf_map_free(&holders, NULL);
	bool is_takers_alone =
		named->holder == named->lock.taker && mf_is_same_lock(first, first + blockers->list.count - 1);
	if (named->holder != waiter && (are_all || named->lock.is_exclusive) && (count == 1 || is_takers_alone))
		wait->process = named->holder;
	const char *name = name_process(texts, named->holder, waiter);
	return count > 1 ? mf_pool_format(texts, " held by %s and %zu more", name, count - 1) :
			   mf_pool_format(texts, " held by %s", name);
}

const char *mf_name_lock_holder(struct mf_inventory *inventory, const struct mf_lock_request *request,
				uint64_t deadline, struct mf_pool *texts, struct mf_wait *wait)
{
	struct mf_blockers blockers = { 0 };
	bool are_all = mf_find_blockers(inventory, request, deadline, &blockers) && inventory->is_whole;
	const char *text = NULL;
	if (blockers.list.count)
		text = name_holders(&blockers, are_all, request->waiter.pid, texts, wait);
	else if (mf_now() < deadline + TIME_FOR_TABLE)
		text = name_taker(request, texts, wait);
	mf_vec_free(&blockers.list);
	return text ? text : "";
}

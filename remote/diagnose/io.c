#include "diagnose/io.h"

#include "arch/syscalls.h"
#include "diagnose/children.h"
#include "diagnose/file_locks.h"
#include "diagnose/watched.h"
#include "target/restart.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/wait.h>

// With more descriptors, the thread is a server waiting for its clients, and who they are is not worth a search.
#define MAX_WITH_PEERS 4

struct description {
	struct mf_program *program;
	struct mf_descriptors *descriptors;
	struct mf_pool *texts;
	struct mf_snapshot memory;
	struct mf_tids children;
	bool has_listed_children, knows_all_children;
	uint64_t lock_deadline; // for all searches for the holders of files' locks; 0 before the first
	// Threads that queue for a lock ask for the same, so the last answer is kept.
	struct mf_lock_request last_request;
	const struct mf_wait *last_lock_wait;
};

// Gives the child's id as we count, or 0. `pid` is as the target counts, and 0 for any child.
static pid_t find_child(struct description *description, const struct mf_tracked_thread *thread, pid_t pid)
{
	const struct mf_live *live = thread->proc.live;
	if (!live)
		return 0;
	if (pid && !live->namespaced)
		return pid;
	struct mf_tids *children = &description->children;
	if (!description->has_listed_children)
		description->knows_all_children = mf_list_children(live->target.pid, children);
	description->has_listed_children = true;
	if (pid)
		return mf_find_child(live->target.pid, children, pid);
	return description->knows_all_children && children->list.count == 1 ? children->list.items[0] : 0;
}

static void describe_child(struct description *description, struct mf_finding *finding, long syscall)
{
	pid_t first = (pid_t)mf_syscall_argument(&finding->thread->position, 0);
	pid_t second = (pid_t)mf_syscall_argument(&finding->thread->position, 1);
	pid_t pid = syscall == SYS_wait4 ? MF_MAX(first, 0) : first == P_PID ? second : 0;
	pid_t process = find_child(description, finding->thread, pid);
	pid_t shown = process ? process : pid;
	finding->wait = (struct mf_wait){
		MF_WAIT_CHILD,
		"child",
		shown ? mf_pool_format(description->texts, "waits for child process %d", shown) :
			"waits for a child process",
		.pid = pid,
		.process = process,
	};
}

// Touches no page beyond the path's end, since that may be a mapping of a file that hangs.
static bool read_path(struct mf_target *target, uint64_t address, char path[PATH_MAX])
{
	for (size_t done = 0, size; done < PATH_MAX; done += size) {
		size = MF_MIN(PATH_MAX - done, MF_PAGE_SIZE - (address + done) % MF_PAGE_SIZE);
		if (!mf_target_read(target, address + done, path + done, size))
			return false;
		if (memchr(path + done, '\0', size))
			return true;
	}
	return false;
}

// The path is only copied from the target. To look it up could hang us as it hangs the thread.
static void describe_open(struct description *description, struct mf_finding *finding, size_t path_argument)
{
	struct mf_target *target = description->program->target;
	const struct mf_position *position = &finding->thread->position;
	char path[PATH_MAX];
	if (!read_path(target, mf_syscall_argument(position, path_argument), path))
		return;
	int fd = path_argument ? (int)mf_syscall_argument(position, 0) : AT_FDCWD;
	const struct mf_descriptor *directory =
		fd != AT_FDCWD && path[0] != '/' ?
			mf_descriptors_add(description->descriptors, finding->result.tid, fd, false) :
			NULL;
	const char *whole = directory && directory->name ?
				    mf_pool_format(description->texts, "%s/%s", directory->name, path) :
				    mf_pool_string(description->texts, path);
	if (whole)
		finding->wait = (struct mf_wait){ MF_WAIT_OPEN, "open",
						  mf_pool_format(description->texts, "waits to open %s", whole),
						  .path = whole };
}

static void list_descriptors(struct description *description, struct mf_finding *finding, long syscall)
{
	struct mf_watched watched =
		mf_list_watched(description->program, &description->memory, finding->thread, syscall);
	const struct mf_descriptor *listed[MF_MAX_WATCHED];
	size_t count = MF_MIN(watched.count, MF_MAX_WATCHED);
	for (size_t i = 0; i < count; i++)
		if (!(listed[i] = mf_descriptors_add(description->descriptors, finding->result.tid, watched.fds[i],
						     count <= MAX_WITH_PEERS)))
			return;
	const void *kept = count ? mf_pool_bytes(description->texts, listed, count * sizeof(void *)) : NULL;
	bool is_for_lock = mf_waits_for_file_lock(&finding->thread->position, syscall);
	if (kept)
		finding->wait = (struct mf_wait){ is_for_lock ? MF_WAIT_FILE_LOCK : MF_WAIT_IO,
						  is_for_lock ? "file_lock" : "io", .descriptor_count = watched.count,
						  .descriptors_listed = count, .descriptors = kept };
}

static bool ask_for_same(const struct mf_lock_request *a, const struct mf_lock_request *b)
{
	return a->waiter.key == b->waiter.key && a->lock.inode == b->lock.inode && a->lock.family == b->lock.family &&
	       a->lock.is_exclusive == b->lock.is_exclusive && a->lock.first == b->lock.first &&
	       a->lock.last == b->lock.last && a->has_range == b->has_range && a->lock.family != MF_OFD_LOCK;
}

static void describe_file_lock(struct description *description, struct mf_finding *finding)
{
	struct mf_target *target = description->program->target;
	struct mf_inventory *inventory = description->descriptors->inventory;
	struct mf_wait *wait = &finding->wait;
	struct mf_lock_request request;
	const char *holder = "";
	wait->path = wait->descriptors[0]->name;
	if (wait->path && finding->thread->proc.live && mf_read_lock_request(target, finding->thread, &request)) {
		if (description->last_lock_wait && ask_for_same(&request, &description->last_request)) {
			wait->text = description->last_lock_wait->text;
			wait->process = description->last_lock_wait->process;
			return;
		}
		if (!description->lock_deadline) {
			if (!mf_inventory_serves(inventory, target->pid))
				mf_inventory_take(inventory, target->pid, MF_INVENTORY_TIME);
			description->lock_deadline = mf_now() + MF_INVENTORY_TIME;
		}
		holder = mf_name_lock_holder(inventory, &request, description->lock_deadline, description->texts, wait);
		description->last_request = request;
		description->last_lock_wait = wait;
	}
	wait->text = mf_pool_format(description->texts, "waits for a lock on %s%s",
				    wait->path ? wait->path : wait->descriptors[0]->text, holder);
}

static void identify_wait(struct description *description, struct mf_finding *finding)
{
	long syscall = mf_syscall_before_restart(description->program->target, &finding->thread->position);
	size_t path_argument;
	if (syscall == SYS_wait4 || syscall == SYS_waitid)
		describe_child(description, finding, syscall);
	else if (mf_syscall_opens_path(syscall, &path_argument))
		describe_open(description, finding, path_argument);
	else
		list_descriptors(description, finding, syscall);
}

void mf_describe_io(struct mf_program *program, struct mf_findings *findings, struct mf_descriptors *descriptors,
		    struct mf_pool *texts)
{
	struct description description = { program, descriptors, .texts = texts };
	struct mf_inventory own_inventory = { 0 };
	struct mf_inventory *shared_inventory = descriptors->inventory;
	descriptors->inventory = shared_inventory ? shared_inventory : &own_inventory;
	mf_snapshot_cache_present(&description.memory, program->target);
	MF_EACH(finding, &findings->list)
		if (finding->result.tid)
			identify_wait(&description, finding);
	mf_descriptors_describe(descriptors);
	MF_EACH(finding, &findings->list) {
		struct mf_wait *wait = &finding->wait;
		if (wait->kind == MF_WAIT_FILE_LOCK)
			describe_file_lock(&description, finding);
		else if (wait->descriptor_count == 1)
			wait->text = mf_pool_format(texts, "waits for %s", wait->descriptors[0]->text);
		else if (wait->descriptor_count)
			wait->text = mf_pool_format(texts, "waits for any of %zu descriptors", wait->descriptor_count);
		if (wait->text)
			finding->result.wait = wait;
	}
	descriptors->inventory = shared_inventory;
	mf_inventory_free(&own_inventory);
	mf_snapshot_free(&description.memory);
	mf_vec_free(&description.children.list);
}

#include "diagnose/peers.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// A large machine has millions of descriptors.
#define SEARCH_TIME (200 * MF_MILLISECOND)
#define LINK_SIZE 64

struct search {
	pid_t pid;
	struct mf_map by_peer_inode;
	uint64_t deadline;
	struct mf_map counted; // the files whose other end the current process has
};

static void note_holder(struct search *search, struct mf_open_file *file, pid_t pid)
{
	if (mf_map_get(&search->counted, (uintptr_t)file) || !mf_map_put(&search->counted, (uintptr_t)file, file))
		return;
	file->peers++;
	file->is_own_peer |= pid == search->pid;
	if (!file->result.peer_pid || file->result.peer_pid == search->pid)
		file->result.peer_pid = pid;
}

static void check_descriptor(struct search *search, pid_t pid, int directory, const char *name)
{
	char link[LINK_SIZE] = "";
	if (readlinkat(directory, name, link, sizeof link - 1) <= 0)
		return;
	uint64_t pipe = mf_link_inode(link, "pipe:[");
	struct mf_open_file *file = mf_map_get(&search->by_peer_inode, pipe ? pipe : mf_link_inode(link, "socket:["));
	struct stat status;
	if (!file || fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return;
	// Both ends of a pipe have one inode.
	for (; file; file = file->same_inode)
		if (!pipe || status.st_mode & (file->is_readable ? S_IWUSR : S_IRUSR))
			note_holder(search, file, pid);
}

static void search_process(struct search *search, pid_t pid)
{
	char path[sizeof "/proc/-2147483648/fd"];
	snprintf(path, sizeof path, "/proc/%d/fd", pid);
	DIR *directory = pid == getpid() ? NULL : MF_ALLOCATING(opendir(path));
	if (!directory)
		return;
	mf_map_clear(&search->counted, NULL);
	for (const struct dirent *entry; mf_now() < search->deadline && (entry = readdir(directory));)
		check_descriptor(search, pid, dirfd(directory), entry->d_name);
	closedir(directory);
}

// The target and the processes with higher pids come first, since the target's children are the likeliest peers.
static void search_processes(struct search *search)
{
	DIR *directory = MF_ALLOCATING(opendir("/proc"));
	for (int pass = 0; directory && pass < 2; pass++, rewinddir(directory)) {
		for (const struct dirent *entry; mf_now() < search->deadline && (entry = readdir(directory));) {
			pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
			if (pid > 0 && (pid < search->pid) == pass)
				search_process(search, pid);
		}
	}
	if (directory)
		closedir(directory);
}

void mf_find_peers(struct mf_descriptors *descriptors)
{
	struct search search = { .pid = descriptors->pid, .deadline = mf_now() + SEARCH_TIME };
	MF_EACH(entry, &descriptors->all) {
		struct mf_open_file *file = *entry;
		if (!file->wants_peer || !file->peer_inode)
			continue;
		file->same_inode = mf_map_get(&search.by_peer_inode, file->peer_inode);
		mf_map_put(&search.by_peer_inode, file->peer_inode, file);
	}
	if (search.by_peer_inode.count)
		search_processes(&search);
	mf_map_free(&search.by_peer_inode, NULL);
	mf_map_free(&search.counted, NULL);
}

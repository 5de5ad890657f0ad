#include "diagnose/inventory.h"

#include "target/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// So that on a machine where each inventory takes all of its time, a tenth of ours goes to them.
#define LIFETIME (10 * MF_INVENTORY_TIME)

static DIR *open_directory(pid_t pid, const char *name)
{
	return MF_ALLOCATING(opendir(mf_process_path(pid, name).text));
}

// Gives -1 at the directory's end.
static int next_number(DIR *directory)
{
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
			return (int)strtol(entry->d_name, NULL, 10);
	return -1;
}

// False if we may not read the link.
static bool add_descriptor(struct mf_inventory *inventory, int directory, struct mf_holder holder)
{
	char name[sizeof "-2147483648"];
	char link[PATH_MAX];
	snprintf(name, sizeof name, "%d", holder.fd);
	ssize_t length = readlinkat(directory, name, link, sizeof link - 1);
	if (length < 0)
		return errno != EACCES && errno != EPERM;
	link[length] = '\0';
	if (link[0] == '/') {
		holder.key = mf_hash_bytes(link, (size_t)length);
		holder.is_device = mf_starts_with(link, "/dev/") && !mf_starts_with(link, "/dev/shm/");
		return mf_vec_push(&inventory->files, holder);
	}
	uint64_t pipe = mf_link_inode(link, "pipe:[");
	uint64_t inode = pipe ? pipe : mf_link_inode(link, "socket:[");
	holder.key = mf_channel_key(inode, pipe);
	return !inode || mf_vec_push(&inventory->channels, holder);
}

enum listing { LISTED, EMPTY, UNLISTED };

static enum listing list_descriptors(struct mf_inventory *inventory, pid_t pid, pid_t reader, uint64_t deadline)
{
	DIR *directory = open_directory(reader, "fd");
	if (!directory)
		return UNLISTED;
	enum listing listing = EMPTY;
	for (int fd; listing != UNLISTED && (fd = next_number(directory)) >= 0;) {
		struct mf_holder holder = { .pid = pid, .reader = reader, .fd = fd };
		listing =
			mf_now() < deadline && add_descriptor(inventory, dirfd(directory), holder) ? LISTED : UNLISTED;
	}
	closedir(directory);
	return listing;
}

// A main thread that has ended shows no descriptors, though the other threads keep them. Gives 0 if there is no other.
static pid_t find_other_thread(pid_t pid)
{
	DIR *directory = open_directory(pid, "task");
	if (!directory)
		return 0;
	pid_t tid = next_number(directory);
	if (tid == pid)
		tid = next_number(directory);
	closedir(directory);
	return MF_MAX(tid, 0);
}

static void search_process(struct mf_inventory *inventory, pid_t pid, uint64_t deadline)
{
	enum listing listing = list_descriptors(inventory, pid, pid, deadline);
	pid_t other = listing == EMPTY ? find_other_thread(pid) : 0;
	if (other)
		listing = list_descriptors(inventory, pid, other, deadline);
	if (listing != UNLISTED)
		mf_map_put(&inventory->searched, (uint64_t)pid, inventory);
}

static int compare_holders(const void *left, const void *right)
{
	const struct mf_holder *a = left;
	const struct mf_holder *b = right;
	return a->key != b->key ? MF_COMPARE(a->key, b->key) : MF_COMPARE(a->pid, b->pid);
}

void mf_inventory_take(struct mf_inventory *inventory, pid_t first, uint64_t time_limit)
{
	mf_inventory_free(inventory);
	uint64_t deadline = mf_now() + time_limit;
	DIR *directory = MF_ALLOCATING(opendir("/proc"));
	if (!directory)
		return;
	for (int pass = 0; pass < 2; pass++, rewinddir(directory))
		for (pid_t pid; mf_now() < deadline && (pid = next_number(directory)) > 0;)
			if ((pid < first) == pass)
				search_process(inventory, pid, deadline);
	closedir(directory);
	inventory->taken_at = mf_now();
	inventory->is_whole = inventory->taken_at < deadline;
	mf_vec_sort(&inventory->channels, compare_holders);
}

bool mf_inventory_serves(const struct mf_inventory *inventory, pid_t pid)
{
	return mf_map_get(&inventory->searched, (uint64_t)pid) && mf_now() - inventory->taken_at < LIFETIME;
}

size_t mf_inventory_find(const struct mf_inventory *inventory, uint64_t key, struct mf_holder **ret)
{
	size_t start = 0;
	for (size_t end = inventory->channels.count; start < end;) {
		size_t middle = start + (end - start) / 2;
		if (inventory->channels.items[middle].key < key)
			start = middle + 1;
		else
			end = middle;
	}
	size_t count = 0;
	while (start + count < inventory->channels.count && inventory->channels.items[start + count].key == key)
		count++;
	*ret = count ? &inventory->channels.items[start] : NULL;
	return count;
}

struct mf_holder_path mf_holder_path(const struct mf_holder *holder, const char *directory)
{
	struct mf_holder_path path;
	snprintf(path.text, sizeof path.text, "/proc/%d/%s/%d", holder->reader, directory, holder->fd);
	return path;
}

bool mf_holder_has_end(struct mf_holder *holder, mode_t access)
{
	struct stat status;
	if (!holder->mode && lstat(mf_holder_path(holder, "fd").text, &status) == 0)
		holder->mode = status.st_mode;
	return holder->mode & access;
}

void mf_inventory_free(struct mf_inventory *inventory)
{
	mf_vec_free(&inventory->channels);
	mf_vec_free(&inventory->files);
	mf_map_free(&inventory->searched, NULL);
	*inventory = (struct mf_inventory){ 0 };
}

#include "diagnose/peers.h"

#include <sys/stat.h>
#include <unistd.h>

struct mf_end mf_other_end(const struct mf_open_file *file)
{
	mode_t access = file->is_readable ? S_IWUSR : S_IRUSR;
	return (struct mf_end){ mf_channel_key(file->peer_inode, file->is_pipe), file->is_pipe ? access : 0 };
}

// The peer that is named is the next process after the target, since that is likeliest to be its child.
static void count_peers(struct mf_descriptors *descriptors, struct mf_open_file *file)
{
	struct mf_end end = mf_other_end(file);
	struct mf_holder *holders;
	size_t count = mf_inventory_find(descriptors->inventory, end.key, &holders);
	pid_t own = getpid();
	pid_t last = 0;
	pid_t *named = &file->result.peer_pid;
	for (size_t i = 0; i < count; i++) {
		pid_t pid = holders[i].pid;
		if (pid == last || pid == own || (end.access && !mf_holder_has_end(&holders[i], end.access)))
			continue;
		last = pid;
		file->peers++;
		file->is_own_peer |= pid == descriptors->pid;
		if (!*named || (*named <= descriptors->pid && pid > descriptors->pid))
			*named = pid;
	}
}

static bool wants_peer(const struct mf_open_file *file)
{
	return file->wants_peer && file->peer_inode;
}

// An earlier process's inventory lacks a pipe or socket that was made since.
static bool needs_new_inventory(const struct mf_descriptors *descriptors)
{
	struct mf_holder *holders;
	MF_EACH(file, &descriptors->all)
		if (wants_peer(*file) &&
		    (!mf_inventory_serves(descriptors->inventory, descriptors->pid) ||
		     !mf_inventory_find(descriptors->inventory, mf_channel_key((*file)->inode, (*file)->is_pipe),
					&holders)))
			return true;
	return false;
}

void mf_find_peers(struct mf_descriptors *descriptors)
{
	if (needs_new_inventory(descriptors))
		mf_inventory_take(descriptors->inventory, descriptors->pid, MF_INVENTORY_TIME);
	MF_EACH(file, &descriptors->all)
		if (wants_peer(*file))
			count_peers(descriptors, *file);
}

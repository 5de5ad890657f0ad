#include "diagnose/children.h"

#include "base/util.h"

#include <dirent.h>
#include <fcntl.h>

#define MAX_NAMESPACE_DEPTH 33 // the first pid namespace, and the 32 that the kernel allows below it

static bool add_children_of_thread(int thread_directory, pid_t tid, struct mf_tids *ret)
{
	char *text = mf_proc_read(thread_directory, mf_thread_path(tid, "children").text, NULL);
	bool is_whole = text != NULL;
	char *rest = text;
	for (pid_t child; is_whole && (child = (pid_t)strtol(rest, &rest, 10)) > 0;)
		is_whole = mf_vec_push(&ret->list, child);
	free(text);
	return is_whole;
}

bool mf_list_children(pid_t pid, struct mf_tids *ret)
{
	DIR *directory = MF_ALLOCATING(opendir(mf_process_path(pid, "task").text));
	if (!directory)
		return false;
	bool is_whole = true;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (tid > 0)
			is_whole &= add_children_of_thread(dirfd(directory), tid, ret);
	}
	closedir(directory);
	return is_whole;
}

// A process's ids, from our namespace down to its own. Gives their number.
static size_t read_ids(pid_t pid, pid_t ids[MAX_NAMESPACE_DEPTH])
{
	static const char key[] = "\nNSpid:";
	char *text = mf_proc_read(AT_FDCWD, mf_process_path(pid, "status").text, NULL);
	char *rest = text ? strstr(text, key) : NULL;
	size_t count = 0;
	for (rest = rest ? rest + strlen(key) : NULL; rest && *rest == '\t' && count < MAX_NAMESPACE_DEPTH; count++)
		ids[count] = (pid_t)strtol(rest, &rest, 10);
	free(text);
	return count;
}

pid_t mf_find_child(pid_t parent, const struct mf_tids *children, pid_t inner_pid)
{
	pid_t ids[MAX_NAMESPACE_DEPTH];
	size_t depth = read_ids(parent, ids);
	MF_EACH(child, &children->list)
		if (depth && read_ids(*child, ids) >= depth && ids[depth - 1] == inner_pid)
			return *child;
	return 0;
}

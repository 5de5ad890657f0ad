#include "diagnose/descriptors.h"

#include "diagnose/peers.h"
#include "diagnose/sockets.h"
#include "target/live.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// The link is never followed: that could hang on a dead file server.
static void read_link(struct mf_descriptors *descriptors, struct mf_open_file *file)
{
	char name[sizeof "fd/-2147483648"];
	snprintf(name, sizeof name, "fd/%d", file->result.fd);
	struct mf_thread_path path = mf_thread_path(descriptors->reader, name);
	char link[PATH_MAX];
	struct stat status;
	ssize_t length = readlinkat(descriptors->thread_directory, path.text, link, sizeof link - 1);
	if (length <= 0 || fstatat(descriptors->thread_directory, path.text, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return;
	link[length] = '\0';
	file->result.name = mf_pool_string(descriptors->texts, link);
	file->is_readable = status.st_mode & S_IRUSR;
	file->peer_inode = mf_link_inode(link, "pipe:[");
	file->is_pipe = file->peer_inode != 0;
	file->inode = file->peer_inode ? file->peer_inode : mf_link_inode(link, "socket:[");
	file->result.type = file->peer_inode ? "pipe" : file->inode ? "socket" : link[0] == '/' ? "file" : "other";
}

const struct mf_descriptor *mf_descriptors_add(struct mf_descriptors *descriptors, pid_t tid, int fd, bool wants_peer)
{
	struct mf_open_file *file = mf_map_get(&descriptors->by_fd, (uint64_t)fd);
	if (!file) {
		file = mf_calloc(1, sizeof *file);
		if (!file || !mf_vec_push(&descriptors->all, file)) {
			free(file);
			return NULL;
		}
		mf_map_put(&descriptors->by_fd, (uint64_t)fd, file);
		file->result.fd = fd;
		descriptors->reader = tid;
		read_link(descriptors, file);
	}
	file->wants_peer |= wants_peer;
	return &file->result;
}

static void print_peers(FILE *text, const struct mf_open_file *file)
{
	size_t others = file->peers - file->is_own_peer;
	fputs(", whose other end is in ", text);
	if (others) {
		struct mf_proc_status status;
		fprintf(text, "process %d", file->result.peer_pid);
		if (mf_proc_read_status_of(file->result.peer_pid, &status))
			fprintf(text, " (%s)", status.name);
	}
	if (others > 1)
		fprintf(text, " and %zu more", others - 1);
	if (file->is_own_peer)
		fputs(others ? " and in this process" : "this process", text);
}

static void print_file(FILE *text, const struct mf_open_file *file)
{
	const struct mf_descriptor *result = &file->result;
	fprintf(text, "fd %d", result->fd);
	if (result->protocol)
		fprintf(text, ", a %s socket", result->protocol);
	else if (result->name)
		fprintf(text, ", %s", result->name);
	if (result->local_address)
		fprintf(text, " %s %s",
			file->is_listening     ? "listening on" :
			result->remote_address ? "from" :
						 "at",
			result->local_address);
	if (result->remote_address)
		fprintf(text, " to %s", result->remote_address);
	if (file->peers)
		print_peers(text, file);
}

void mf_descriptors_describe(struct mf_descriptors *descriptors)
{
	mf_describe_sockets(descriptors);
	mf_find_peers(descriptors);
	MF_EACH(file, &descriptors->all) {
		char buffer[2 * PATH_MAX] = "";
		FILE *text = MF_ALLOCATING(fmemopen(buffer, sizeof buffer - 1, "w"));
		if (text) {
			print_file(text, *file);
			fclose(text);
		}
		const char *pooled = mf_pool_string(descriptors->texts, buffer);
		(*file)->result.text = pooled ? pooled : "";
	}
}

void mf_descriptors_free(struct mf_descriptors *descriptors)
{
	MF_EACH(file, &descriptors->all)
		free(*file);
	mf_vec_free(&descriptors->all);
	mf_map_free(&descriptors->by_fd, NULL);
}

#include "diagnose/sockets.h"

#include "target/live.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

enum { INET_LOCAL = 1, INET_REMOTE, INET_STATE, INET_INODE = 9, INET_COLUMNS };
enum { UNIX_FLAGS = 3, UNIX_TYPE, UNIX_INODE = 6, UNIX_COLUMNS }; // the rest of the line is the path
enum { UNIX_ACCEPTS = 1 << 16 };

struct search {
	struct mf_descriptors *descriptors;
	struct mf_map by_inode;					    // the sockets not found yet
	unsigned char listening_ports[(UINT16_MAX + 1) / CHAR_BIT]; // the kernel lists listeners first
};

static bool split(char **rest, char **columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!(columns[i] = strtok_r(NULL, " \n", rest)))
			return false;
	return true;
}

// "0100007F:1F90": the address as words in our own byte order, and the port. NULL for port 0.
static const char *spell_address(struct mf_pool *texts, const char *hex)
{
	enum { WORD_DIGITS = 8, MOST_WORDS = 4 };
	uint32_t words[MOST_WORDS] = { 0 };
	size_t count = strcspn(hex, ":") / WORD_DIGITS;
	const char *colon = strchr(hex, ':');
	unsigned long port = colon ? strtoul(colon + 1, NULL, 16) : 0;
	for (size_t i = 0; i < count && i < MOST_WORDS; i++) {
		char digits[WORD_DIGITS + 1] = "";
		memcpy(digits, hex + i * WORD_DIGITS, WORD_DIGITS);
		words[i] = (uint32_t)strtoul(digits, NULL, 16);
	}
	char address[INET6_ADDRSTRLEN];
	if (!port || !inet_ntop(count == 1 ? AF_INET : AF_INET6, words, address, sizeof address))
		return NULL;
	return mf_pool_format(texts, count == 1 ? "%s:%lu" : "[%s]:%lu", address, port);
}

static struct mf_open_file *claim_socket(struct search *search, const char *inode_text)
{
	uint64_t inode = strtoull(inode_text, NULL, 10);
	struct mf_open_file *file = mf_map_get(&search->by_inode, inode);
	mf_map_remove(&search->by_inode, inode);
	return file;
}

static void read_inet_line(struct search *search, const char *protocol, char *line)
{
	char *columns[INET_COLUMNS];
	struct mf_pool *texts = search->descriptors->texts;
	const char *colon = split(&line, columns, INET_COLUMNS) ? strchr(columns[INET_LOCAL], ':') : NULL;
	if (!colon)
		return;
	uint16_t port = (uint16_t)strtoul(colon + 1, NULL, 16);
	bool is_listening = strtoul(columns[INET_STATE], NULL, 16) == TCP_LISTEN;
	search->listening_ports[port / CHAR_BIT] |= (unsigned char)(is_listening << port % CHAR_BIT);
	for (struct mf_open_file *file = claim_socket(search, columns[INET_INODE]); file; file = file->same_inode) {
		file->result.protocol = protocol;
		file->result.local_address = spell_address(texts, columns[INET_LOCAL]);
		file->result.remote_address = spell_address(texts, columns[INET_REMOTE]);
		file->is_listening = is_listening;
		file->is_accepted = !is_listening && file->result.remote_address &&
				    search->listening_ports[port / CHAR_BIT] & 1 << port % CHAR_BIT;
	}
}

static void read_unix_line(struct search *search, const char *protocol, char *line)
{
	char *columns[UNIX_COLUMNS];
	for (struct mf_open_file *file =
		     split(&line, columns, UNIX_COLUMNS) ? claim_socket(search, columns[UNIX_INODE]) : NULL;
	     file; file = file->same_inode) {
		line[strcspn(line, "\n")] = '\0';
		file->result.protocol = protocol;
		file->result.local_address = *line ? mf_pool_string(search->descriptors->texts, line) : NULL;
		file->is_listening = strtoul(columns[UNIX_FLAGS], NULL, 16) & UNIX_ACCEPTS;
		file->is_accepted = !file->is_listening && *line && strtoul(columns[UNIX_TYPE], NULL, 16) != SOCK_DGRAM;
	}
}

static const struct table {
	const char *file, *protocol;
	void (*read_line)(struct search *search, const char *protocol, char *line);
} tables[] = {
	{ "net/unix", "Unix", read_unix_line }, { "net/tcp", "TCP", read_inet_line },
	{ "net/tcp6", "TCP", read_inet_line },	{ "net/udp", "UDP", read_inet_line },
	{ "net/udp6", "UDP", read_inet_line },
};

static void read_table(struct search *search, const struct table *table)
{
	const struct mf_descriptors *descriptors = search->descriptors;
	int fd = mf_opened(openat(descriptors->thread_directory, mf_thread_path(descriptors->reader, table->file).text,
				  O_RDONLY | O_CLOEXEC));
	FILE *stream = fd < 0 ? NULL : MF_ALLOCATING(fdopen(fd, "r"));
	char *line = NULL;
	size_t size = 0;
	while (stream && search->by_inode.count && MF_ALLOCATING(getline(&line, &size, stream) > 0))
		table->read_line(search, table->protocol, line);
	free(line);
	if (stream)
		fclose(stream);
	else if (fd >= 0)
		close(fd);
}

struct unix_socket {
	uint32_t peer;
	const char *path;
};

// /proc does not tell a Unix socket's peer. Netlink does, but only for our own network namespace.
static struct unix_socket ask_kernel(int netlink, uint64_t inode, struct mf_pool *texts)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ .nlmsg_len = sizeof request, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
		{ .sdiag_family = AF_UNIX,
		  .udiag_ino = (uint32_t)inode,
		  .udiag_show = UDIAG_SHOW_PEER | UDIAG_SHOW_NAME,
		  .udiag_cookie = { UINT32_MAX, UINT32_MAX } },
	};
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg body;
		char attributes[MF_KIB];
	} reply;
	struct unix_socket found = { 0 };
	ssize_t size =
		send(netlink, &request, sizeof request, 0) < 0 ? 0 : recv(netlink, &reply, sizeof reply, MSG_DONTWAIT);
	size -= (ssize_t)offsetof(typeof(reply), attributes);
	if (size <= 0 || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return found;
	for (struct rtattr *attribute = (void *)reply.attributes; RTA_OK(attribute, size);
	     attribute = RTA_NEXT(attribute, size)) {
		const char *data = RTA_DATA(attribute);
		if (attribute->rta_type == UNIX_DIAG_PEER)
			found.peer = (uint32_t)mf_load_int32(data);
		else if (attribute->rta_type == UNIX_DIAG_NAME && RTA_PAYLOAD(attribute) > 0)
			found.path = mf_pool_format(texts, "%c%.*s", *data ? *data : '@',
						    (int)RTA_PAYLOAD(attribute) - 1, data + 1);
	}
	return found;
}

static void find_unix_peers(struct mf_descriptors *descriptors)
{
	int netlink = -1;
	MF_EACH(entry, &descriptors->all) {
		struct mf_open_file *file = *entry;
		if (file->result.protocol != tables[0].protocol || file->is_listening)
			continue;
		if (netlink < 0)
			netlink = mf_opened(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
		file->peer_inode = ask_kernel(netlink, file->inode, descriptors->texts).peer;
		if (file->peer_inode)
			file->result.remote_address = ask_kernel(netlink, file->peer_inode, descriptors->texts).path;
	}
	if (netlink >= 0)
		close(netlink);
}

void mf_describe_sockets(struct mf_descriptors *descriptors)
{
	struct search search = { .descriptors = descriptors };
	MF_EACH(entry, &descriptors->all) {
		struct mf_open_file *file = *entry;
		if (!file->inode || file->peer_inode)
			continue;
		file->same_inode = mf_map_get(&search.by_inode, file->inode);
		mf_map_put(&search.by_inode, file->inode, file);
	}
	MF_EACH_IN(table, tables)
		if (search.by_inode.count)
			read_table(&search, table);
	mf_map_free(&search.by_inode, NULL);
	find_unix_peers(descriptors);
}

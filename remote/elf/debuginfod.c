#include "elf/debuginfod.h"

#include "target/elf_header.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>

// Loaded on demand, since linking would load curl and its thirty libraries for every dump. The library's interface has
// been stable from the start.
#define LIBRARY "libdebuginfod.so.1"

struct debuginfod_client;

// A front end that reads its signals from a descriptor has them blocked, so they show as pending.
static int is_interrupted(struct debuginfod_client *client, long done, long total)
{
	sigset_t pending;
	return sigpending(&pending) == 0 &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP));
}

// A descriptor, or an errno value, negated.
static int download(void *library, const char *build_id)
{
	struct debuginfod_client *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(struct debuginfod_client *, const char *id, int size, char **path) =
		dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(struct debuginfod_client *) = dlsym(library, "debuginfod_end");
	void (*watch)(struct debuginfod_client *, typeof(&is_interrupted)) =
		dlsym(library, "debuginfod_set_progressfn");
	struct debuginfod_client *client = begin && find && end && watch ? begin() : NULL;
	if (!client)
		return -ENOSYS;
	watch(client, is_interrupted);
	int fd = find(client, build_id, 0, NULL); // a size of 0 means text
	end(client);
	return fd;
}

bool mf_debuginfod_fetch(bool *has_given_up, const char *build_id, struct mf_notices *notices, struct mf_image *ret)
{
	if (!mf_debuginfod_is_wanted() || *has_given_up || is_interrupted(NULL, 0, 0))
		return false;
	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_NODELETE);
	if (!library) {
		mf_notice(notices, "DEBUGINFOD_URLS is set, but " LIBRARY " is not installed");
		return false;
	}
	int fd = download(library, build_id);
	dlclose(library);
	*has_given_up = fd < 0 && fd != -ENOENT;
	if (*has_given_up)
		mf_notice(notices, "cannot get debug files from the servers in DEBUGINFOD_URLS: %s", strerror(-fd));
	if (mf_image_open_fd(ret, fd) && strcmp(mf_build_id_of(ret->elf).text, build_id) == 0)
		return true;
	mf_image_close(ret);
	return false;
}

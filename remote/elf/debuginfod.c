#include "elf/debuginfod.h"

#include "base/alloc.h"
#include "base/quiet_thread.h"
#include "base/util.h"
#include "target/elf_header.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>

// Loaded on demand, since linking would load curl and its thirty libraries for every dump. The library's interface has
// been stable from the start.
#define LIBRARY "libdebuginfod.so.1"
// The library asks us at least once a second whether to go on.
#define TIME_TO_CANCEL (2 * MF_SECOND)

struct debuginfod_client;

// A front end that reads its signals from a descriptor has them blocked, so they show as pending.
static bool is_interrupted(void)
{
	sigset_t pending;
	return sigpending(&pending) == 0 &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP));
}

static int cancel_if_interrupted(struct debuginfod_client *client, long done, long total)
{
	return is_interrupted();
}

struct download {
	void *library;
	struct mf_build_id build_id;
	int result; // a descriptor, or an errno value, negated
};

static void *ask_servers(void *arg)
{
	struct download *download = arg;
	struct debuginfod_client *(*begin)(void) = dlsym(download->library, "debuginfod_begin");
	int (*find)(struct debuginfod_client *, const char *id, int size, char **path) =
		dlsym(download->library, "debuginfod_find_debuginfo");
	void (*end)(struct debuginfod_client *) = dlsym(download->library, "debuginfod_end");
	void (*watch)(struct debuginfod_client *, typeof(&cancel_if_interrupted)) =
		dlsym(download->library, "debuginfod_set_progressfn");
	struct debuginfod_client *client = begin && find && end && watch ? begin() : NULL;
	download->result = -ENOSYS;
	if (!client)
		return NULL;
	watch(client, cancel_if_interrupted);
	download->result = find(client, download->build_id.text, 0, NULL); // a size of 0 means text
	end(client);
	return NULL;
}

// In a thread that we can leave behind, with its memory: libdebuginfod 0.192 does not ask until a server has answered.
static int download(void *library, const char *build_id)
{
	struct download *download = mf_calloc(1, sizeof *download);
	pthread_t thread;
	if (!download)
		return -ENOMEM;
	download->library = library;
	snprintf(download->build_id.text, sizeof download->build_id.text, "%s", build_id);
	int failure = mf_start_quiet_thread(&thread, NULL, ask_servers, download);
	for (uint64_t calm_at = mf_now(); !failure && pthread_tryjoin_np(thread, NULL) != 0;) {
		if (!is_interrupted())
			calm_at = mf_now();
		if (mf_now() - calm_at > TIME_TO_CANCEL) {
			pthread_detach(thread);
			return -EINTR;
		}
		mf_sleep(MF_MILLISECOND);
	}
	int result = failure ? -failure : download->result;
	free(download);
	return result;
}

bool mf_debuginfod_fetch(bool *has_given_up, const char *build_id, struct mf_notices *notices, struct mf_image *ret)
{
	if (!mf_debuginfod_is_wanted() || *has_given_up || is_interrupted())
		return false;
	void *library = dlopen(LIBRARY, RTLD_NOW);
	if (!library) {
		mf_notice(notices, "DEBUGINFOD_URLS is set, but " LIBRARY " is not installed");
		return false;
	}
	int fd = download(library, build_id);
	*has_given_up = fd < 0 && fd != -ENOENT;
	if (*has_given_up)
		mf_notice(notices, "cannot get debug files from the servers in DEBUGINFOD_URLS: %s", strerror(-fd));
	if (mf_image_open_fd(ret, fd) && strcmp(mf_build_id_of(ret->elf).text, build_id) == 0)
		return true;
	mf_image_close(ret);
	return false;
}

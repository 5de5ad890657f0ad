#include "target/wait_channel.h"

static const char *const restarting[] = {
	"futex_wait*",	  "__futex_wait",
	"futex_do_wait",  "hrtimer_nanosleep",
	"do_nanosleep",	  "hrtimer_nanosleep_restart",
	"do_select",	  "do_poll",
	"do_sys_poll",	  "poll_schedule_timeout",
	"do_wait",	  "*sys_pause",
	"sigsuspend",	  "pipe_read",
	"anon_pipe_read", NULL,
};
static const char *const sending[] = { "*pipe_write", "sock_alloc_send_pskb", "sk_stream_wait_memory", NULL };
static const char *const freezing[] = { "do_freezer_trap", "__refrigerator", NULL };

enum mf_wait_channel mf_read_wait_channel(const struct mf_live *live, pid_t tid)
{
	char *name = mf_proc_read(live->target.thread_directory, mf_thread_path(tid, "wchan").text, NULL);
	if (!name)
		return MF_CHANNEL_UNKNOWN;
	name[strcspn(name, ".")] = '\0'; // a compiler's suffix, such as .constprop.0
	enum mf_wait_channel channel = mf_matches_any(name, restarting) ? MF_CHANNEL_RESTARTS :
				       mf_matches_any(name, sending)	? MF_CHANNEL_SENDS :
				       mf_matches_any(name, freezing)	? MF_CHANNEL_FREEZER :
									  MF_CHANNEL_UNKNOWN;
	free(name);
	return channel;
}

#include "record/replay.h"

#include "record/events.h"
#include "record/outputs.h"
#include "saved/saved.h"
#include "top/top.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define SECONDS_OF_ONE_WAIT 3600

struct still {
	const struct options *options;
	const struct profile *whole;
};

static struct profile *take_all(void *arg)
{
	const struct still *still = arg;
	struct shape shape = outputs_shape(still->options, DETAIL_PYTHON_LINES | DETAIL_NATIVE_LINES);
	return profile_reshape(still->whole, &shape);
}

// False if the signal ends the view.
static bool handle_signal(struct top *top, int signal)
{
	if (events_is_suspending(signal)) {
		top_leave_screen(top);
		events_obey(signal);
	} else if (signal != SIGWINCH && signal != SIGCONT) {
		return false;
	}
	top_redraw(top);
	return true;
}

static bool browse(const struct options *options, const struct profile *whole)
{
	struct still still = { options, whole };
	struct top *top = top_create((struct top_source){ &still, take_all, .is_still = true });
	struct events events;
	if (!top)
		return false;
	if (!events_open(&events, false)) {
		cli_say("cannot watch for signals: %s", strerror(errno));
		top_destroy(top);
		return false;
	}
	events.input = STDIN_FILENO;
	top_start(top);
	top_update(top);
	for (bool goes_on = true; goes_on;) {
		unsigned happened = events_wait(&events, SECONDS_OF_ONE_WAIT);
		goes_on = !(happened & EVENT_INPUT_CLOSED) && (!(happened & EVENT_INPUT) || top_handle_keys(top));
		for (struct signalfd_siginfo signal; events_next_signal(&events, &signal);)
			goes_on &= handle_signal(top, (int)signal.ssi_signo);
	}
	top_destroy(top);
	events_close(&events);
	return true;
}

bool replay(const struct options *options)
{
	struct outputs outputs;
	struct profile *whole = outputs_check(&outputs, options) ?
					saved_load(options->shared.sources.items, options->shared.sources.count) :
					NULL;
	bool written = whole && (!options->top || browse(options, whole)) && outputs_write(&outputs, whole);
	if (whole)
		outputs_warn(&outputs, whole);
	profile_destroy(whole);
	outputs_free(&outputs);
	return written;
}

#include "base/log.h"

// A recording of hours must still fit into a bug report.
#define MAX_LINES_OF_A_KIND 100

void mf_log_add(struct mf_log *log, const char *format, ...)
{
	uintptr_t count = (uintptr_t)mf_map_get(&log->counts, (uintptr_t)format) + 1;
	if (count > MAX_LINES_OF_A_KIND || !mf_map_put(&log->counts, (uintptr_t)format, (void *)count))
		return;
	va_list arguments;
	va_start(arguments, format);
	char *text = mf_format_list(format, arguments);
	va_end(arguments);
	char *line =
		text ? mf_format("%.3f ms: %s%s", (double)(mf_now() - log->start) / MF_MILLISECOND, text,
				 count == MAX_LINES_OF_A_KIND ? " (further lines of this kind are left out)" : "") :
		       NULL;
	if (line && !mf_vec_push(&log->queue, line))
		free(line);
	free(text);
}

void mf_log_flush(struct mf_log *log)
{
	if (!log->write || log->is_deferred)
		return;
	MF_EACH(line, &log->queue) {
		log->write(log->arg, *line);
		free(*line);
	}
	log->queue.count = 0;
}

void mf_log_free(struct mf_log *log)
{
	MF_EACH(line, &log->queue)
		free(*line);
	mf_vec_free(&log->queue);
	mf_map_free(&log->counts, NULL);
}

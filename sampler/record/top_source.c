#include "record/top_source.h"

static void add_new_samples(void *arg, struct tally *tally)
{
	struct recording *recording = arg;
	struct subjects *subjects = &recording->subjects;
	struct frame_buffer buffer = { .view = recording->options->view };
	subjects_settle(subjects);
	EACH(subject, &subjects->all) {
		EACH(entry, &(*subject)->counter.stacks) {
			struct counted_stack *counted = *entry;
			if (counted->count == counted->count_shown)
				continue;
			struct sampled_stack stack = subject_name_stack(*subject, counted, &buffer);
			stack.count -= counted->count_shown;
			counted->count_shown = counted->count;
			tally_add(tally, &stack, &buffer.viewed, counted->thread->tid, counted->thread->name);
		}
	}
	frame_buffer_free(&buffer);
}

static char *title(void *arg)
{
	const struct subjects *subjects = &((const struct recording *)arg)->subjects;
	return process_info_title(&subjects->all.items[0]->info, subjects->all.count - 1);
}

struct top_source top_source_of(struct recording *recording)
{
	const struct options *options = recording->options;
	return (struct top_source){
		.rate = options->rate,
		.mode = options->mode,
		.has_native_frames = !(options->flags & MF_PYTHON_ONLY),
		.arg = recording,
		.add_new_samples = add_new_samples,
		.title = title,
	};
}

#include "profile/split.h"

static enum category category_in(const struct process_info *process, const struct mf_frame *frame)
{
	struct mf_frame attributed = process_info_attribute(process, frame);
	return category_of(&attributed);
}

// Time in the C library counts for the library's caller. If the caller cannot call C itself, the time is native.
static enum category innermost_code(const struct process_info *process, const struct mf_frame *const *frames,
				    size_t depth)
{
	bool in_system = false;
	for (size_t i = 0; i < depth; i++) {
		enum category category = category_in(process, frames[i]);
		if (category != CATEGORY_SYSTEM)
			return in_system && (category == CATEGORY_PYTHON || category == CATEGORY_LANGUAGE ||
					     category == CATEGORY_GAP) ?
				       CATEGORY_NATIVE :
				       category;
		in_system = true;
	}
	return in_system ? CATEGORY_NATIVE : CATEGORY_GAP;
}

static bool involves_runtime(const struct mf_frame *const *frames, size_t depth)
{
	for (size_t i = 0; i < depth; i++)
		if (category_of(frames[i]) == CATEGORY_PYTHON || category_of(frames[i]) == CATEGORY_INTERPRETER ||
		    frames[i]->language)
			return true;
	return false;
}

void split_classify(struct stack_state *state, const struct process_info *process, const struct mf_frame *const *frames,
		    size_t depth)
{
	state->code = innermost_code(process, frames, depth);
	if (process_info_runs_python(process) && !(state->traits & TRAIT_WAITING) && !involves_runtime(frames, depth))
		state->traits |= TRAIT_APART;
}

void split_add(struct split *split, const struct process_info *process, const struct stack_state *state, uint64_t count)
{
	split->samples += count;
	*(state->traits & TRAIT_TASK	? &split->of_tasks :
	  state->traits & TRAIT_WAITING ? &split->waiting :
					  &split->running[state->code]) += count;
	split->running_apart += state->traits & TRAIT_APART ? count : 0;
	split->has_python |= process_info_runs_python(process);
	if (!*split->language && process_info_language(process))
		snprintf(split->language, sizeof split->language, "%s", process_info_language(process));
}

bool split_has_runtime(const struct split *split)
{
	return split->has_python || *split->language;
}

double split_share(const struct split *split, uint64_t count)
{
	return split->samples ? PERCENT * (double)count / (double)split->samples : 0;
}

static char *append_share(char *text, const char *what, double percent)
{
	char *longer = alloc_format("%s%s%s %.0f%%", text ? text : "", text ? ", " : "", what, percent);
	free(text);
	return longer;
}

static char *append_language_share(char *text, const struct split *split, enum category category)
{
	char *what = category_title(category, split->language);
	text = append_share(text, what, split_share(split, split->running[category]));
	free(what);
	return text;
}

char *split_describe_code(const struct split *whole)
{
	struct split threads = *whole;
	const struct split *split = &threads;
	threads.samples -= threads.of_tasks;
	if (whole->of_tasks && !threads.samples)
		return alloc_copy("");
	char *text = NULL;
	// A process may have run Python before an exec.
	if (split->has_python || split->running[CATEGORY_PYTHON] || split->running[CATEGORY_INTERPRETER]) {
		text = append_share(text, "Python code", split_share(split, split->running[CATEGORY_PYTHON]));
		text = append_share(text, "interpreter", split_share(split, split->running[CATEGORY_INTERPRETER]));
	}
	if (*split->language) {
		text = append_language_share(text, split, CATEGORY_LANGUAGE);
		text = append_language_share(text, split, CATEGORY_MACHINE);
	}
	text = append_share(text, "native libraries", split_share(split, split->running[CATEGORY_NATIVE]));
	text = append_share(text, "JIT code", split_share(split, split->running[CATEGORY_JIT]));
	if (split_share(split, split->running[CATEGORY_GAP]) >= 1)
		text = append_share(text, "unknown", split_share(split, split->running[CATEGORY_GAP]));
	return split_share(split, split->waiting) >= 1 ?
		       append_share(text, "blocked", split_share(split, split->waiting)) :
		       text;
}

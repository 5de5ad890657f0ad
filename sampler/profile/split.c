#include "profile/split.h"

// Time in the C library counts for the library's caller. If the caller is Python code or a gap, the time is native.
static enum category innermost_code(const struct mf_frame *const *frames, size_t depth)
{
	bool in_system = false;
	for (size_t i = 0; i < depth; i++) {
		enum category category = category_of(frames[i]);
		if (category != CATEGORY_SYSTEM)
			return in_system && (category == CATEGORY_PYTHON || category == CATEGORY_GAP) ?
				       CATEGORY_NATIVE :
				       category;
		in_system = true;
	}
	return in_system ? CATEGORY_NATIVE : CATEGORY_GAP;
}

static bool has_python_or_interpreter(const struct mf_frame *const *frames, size_t depth)
{
	for (size_t i = 0; i < depth; i++)
		if (category_of(frames[i]) == CATEGORY_PYTHON || category_of(frames[i]) == CATEGORY_INTERPRETER)
			return true;
	return false;
}

void split_classify(struct stack_state *state, const struct process_info *process, const struct mf_frame *const *frames,
		    size_t depth)
{
	state->code = innermost_code(frames, depth);
	if (process->runtimes.count && !(state->traits & TRAIT_WAITING) && !has_python_or_interpreter(frames, depth))
		state->traits |= TRAIT_APART;
}

void split_add(struct split *split, const struct process_info *process, const struct stack_state *state, uint64_t count)
{
	split->samples += count;
	*(state->traits & TRAIT_TASK	? &split->of_tasks :
	  state->traits & TRAIT_WAITING ? &split->waiting :
					  &split->running[state->code]) += count;
	split->running_apart += state->traits & TRAIT_APART ? count : 0;
	split->has_python |= process->runtimes.count > 0;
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

char *split_describe_code(const struct split *whole)
{
	struct split threads = *whole;
	const struct split *split = &threads;
	threads.samples -= threads.of_tasks;
	if (whole->of_tasks && !threads.samples)
		return alloc_copy("");
	char *text = append_share(NULL, "Python code", split_share(split, split->running[CATEGORY_PYTHON]));
	text = append_share(text, "interpreter", split_share(split, split->running[CATEGORY_INTERPRETER]));
	text = append_share(text, "native libraries", split_share(split, split->running[CATEGORY_NATIVE]));
	text = append_share(text, "JIT code", split_share(split, split->running[CATEGORY_JIT]));
	if (split_share(split, split->running[CATEGORY_GAP]) >= 1)
		text = append_share(text, "unknown", split_share(split, split->running[CATEGORY_GAP]));
	return split_share(split, split->waiting) >= 1 ?
		       append_share(text, "blocked", split_share(split, split->waiting)) :
		       text;
}

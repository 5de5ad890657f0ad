#include "saved/loose.h"

#include "common/text.h"
#include "profile/roster.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#define TASKS "tasks"
#define ALL_THREADS "all threads"

// What a root frame says. It owns its texts, which may be NULL.
struct root {
	pid_t id;
	char *host, *name;
};

struct settler {
	struct reading *reading;
	const struct process_info *named;
	struct roster roster;
};

const char *loose_parse_id(const char *text, pid_t *ret)
{
	char *end;
	long id = strtol(text, &end, 10);
	if (*text < '1' || *text > '9' || id > INT_MAX)
		return NULL;
	*ret = (pid_t)id;
	return end;
}

// What follows `start`; NULL if the text is NULL or starts otherwise.
// What lies between `start` and a last character `end`, to be freed; or NULL.
static char *between(const char *text, const char *start, char end)
{
	const char *inner = text_after(text, start);
	size_t length = inner ? strlen(inner) : 0;
	return length && inner[length - 1] == end ? ALLOC_RETRY(strndup(inner, length - 1)) : NULL;
}

void loose_unescape(char *text)
{
	char *plain = alloc_copy(text);
	char *out = plain;
	for (const char *next = text; *next;) {
		const char *digits = text_after(next, "\\x");
		if (digits && isxdigit((unsigned char)digits[0]) && isxdigit((unsigned char)digits[1])) {
			*out++ = (char)strtol((char[]){ digits[0], digits[1], '\0' }, NULL, 16);
			next = digits + 2;
		} else {
			*out++ = *next++;
		}
	}
	*out = '\0';
	char *again = text_escape(plain);
	if (strcmp(again, text) == 0)
		memcpy(text, plain, strlen(plain) + 1);
	free(again);
	free(plain);
}

// "process 4121 (python3 serve.py)", with " on web-1" after the id if there are several hosts; or py-spy's
// "process 4121:\"python3 serve.py\"".
static bool parse_process(const char *text, struct root *root)
{
	const char *rest = text_after(text, "process ");
	rest = rest ? loose_parse_id(rest, &root->id) : NULL;
	const char *host = text_after(rest, " on ");
	if (host && (rest = strstr(host, " (")))
		root->host = ALLOC_RETRY(strndup(host, (size_t)(rest - host)));
	root->name = text_after(rest, ":") ? between(rest, ":\"", '"') : between(rest, " (", ')');
	if (root->name)
		loose_unescape(root->name);
	return root->name;
}

// py-spy's "thread (4122): worker" or "thread (4122)". Where it has an address for an id, the whole text is the name.
static bool parse_py_spy_thread(const char *text, struct root *root)
{
	const char *rest = loose_parse_id(text_after(text, "thread ("), &root->id);
	root->name = alloc_copy(rest ? text_after(rest, "): ") : text);
	return !rest || text_after(rest, ")");
}

// "thread 4122 (worker)", or one that stands for no single thread.
static bool parse_thread(const struct function *function, struct root *root)
{
	const char *text = function->name;
	if (!function->file && (strcmp(text, TASKS) == 0 || strcmp(text, ALL_THREADS) == 0)) {
		root->name = strcmp(text, TASKS) == 0 ? alloc_copy(text) : NULL;
		return true;
	}
	if (function->category != CATEGORY_ROOT || !text_after(text, "thread "))
		return false;
	if (text_after(text, "thread ("))
		return parse_py_spy_thread(text, root);
	root->name = between(loose_parse_id(text_after(text, "thread "), &root->id), " (", ')');
	return root->name;
}

static void free_root(struct root *root)
{
	free(root->host);
	free(root->name);
	*root = (struct root){ 0 };
}

// The function of a frame that may be a root; NULL if there is no such frame.
static const struct function *candidate(struct reading *reading, const struct loose_stack *stack, size_t depth)
{
	const struct frame *frame = depth < stack->depth ? stack->frames[depth] : NULL;
	return frame && !frame->flags && reading_spend(reading, strlen(frame->function->name)) ? frame->function : NULL;
}

// Gives how many frames are roots of processes: py-spy also names a process's ancestors. `root` is the last one's.
static size_t take_process_roots(struct reading *reading, const struct loose_stack *stack, struct root *root)
{
	size_t depth = 0;
	for (const struct function *function; (function = candidate(reading, stack, depth)); depth++) {
		struct root next = { 0 };
		if (function->category != CATEGORY_ROOT || !parse_process(function->name, &next)) {
			free_root(&next);
			break;
		}
		free_root(root);
		*root = next;
	}
	return depth;
}

static bool take_thread_root(struct reading *reading, const struct loose_stack *stack, size_t depth, struct root *root)
{
	const struct function *function = candidate(reading, stack, depth);
	return function && parse_thread(function, root);
}

// Frames count as roots only if every stack has them, since otherwise they could not be written back.
static void look_for_roots(struct reading *reading, const struct loose_stacks *stacks)
{
	bool all_have_process = stacks->count > 0;
	bool all_have_thread = true;
	bool some_have_process = false;
	bool some_name_a_thread = false;
	EACH(stack, stacks) {
		struct root process = { 0 };
		struct root thread = { 0 };
		size_t depth = take_process_roots(reading, stack, &process);
		all_have_process &= depth > 0;
		some_have_process |= depth > 0;
		all_have_thread = all_have_thread && take_thread_root(reading, stack, depth, &thread);
		some_name_a_thread |= all_have_thread && stack->frames[depth]->function->category == CATEGORY_ROOT;
		free_root(&process);
		free_root(&thread);
	}
	reading->profile->has_process_roots = all_have_process;
	reading->profile->has_thread_roots =
		all_have_thread && some_name_a_thread && all_have_process == some_have_process;
}

static size_t find_process(struct settler *settler, const struct loose_stack *stack, const struct root *root)
{
	pid_t pid = root->id ? root->id : stack->pid;
	if (settler->named && (!pid || (pid == settler->named->pid && !root->host)))
		return 0;
	const char *command = root->name ? root->name : pid ? "unknown command" : settler->reading->name;
	return roster_process(&settler->roster,
			      &(struct process_info){ .pid = pid, .host = root->host, .command = (char *)command });
}

// The C library's time counts as native, as it does in a recording unless the interpreter has called it.
static enum category innermost_code(const struct profile_stack *stack)
{
	enum category category = stack->depth ? frame_category(stack->frames[stack->depth - 1]) : CATEGORY_GAP;
	return category == CATEGORY_SYSTEM ? CATEGORY_NATIVE : category == CATEGORY_ROOT ? CATEGORY_GAP : category;
}

static void settle_stack(struct settler *settler, const struct loose_stack *loose)
{
	struct reading *reading = settler->reading;
	struct profile *profile = reading->profile;
	struct root process = { 0 };
	struct root thread = { 0 };
	size_t roots = profile->has_process_roots ? take_process_roots(reading, loose, &process) : 0;
	if (profile->has_thread_roots && take_thread_root(reading, loose, roots, &thread))
		roots++;
	else
		thread = (struct root){ loose->tid, .name = alloc_copy(loose->thread) };
	bool is_task = !thread.id && thread.name && strcmp(thread.name, TASKS) == 0;
	struct profile_stack stack = {
		.thread =
			roster_thread(&settler->roster, find_process(settler, loose, &process), thread.id, thread.name),
		.depth = loose->depth - roots,
		.frames = loose->frames + roots,
		.state.traits = is_task ? TRAIT_TASK : 0,
		.measures = { .count = loose->count, .looks = loose->count },
	};
	stack.state.code = innermost_code(&stack);
	for (size_t depth = 0; depth < stack.depth; depth++)
		if (stack.frames[depth]->function->category == CATEGORY_GAP)
			stack.measures.troubles[TROUBLE_GAP] = loose->count;
	if (reading_admit_stack(reading, &stack))
		profile_add_stack(profile, &stack);
	profile->stats.total.samples += loose->count;
	free_root(&process);
	free_root(&thread);
}

void loose_settle(struct reading *reading, struct loose_stacks *stacks, const struct process_info *named)
{
	struct settler settler = { reading, named, .roster.profile = reading->profile };
	if (named)
		roster_process(&settler.roster, named);
	look_for_roots(reading, stacks);
	EACH(stack, stacks) {
		if (!reading->error)
			settle_stack(&settler, stack);
		free(stack->frames);
	}
	if (!reading->profile->processes.count)
		roster_process(&settler.roster, &(struct process_info){ .command = (char *)reading->name });
	list_free(stacks);
	roster_free(&settler.roster);
}

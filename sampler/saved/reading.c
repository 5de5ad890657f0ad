#include "saved/reading.h"

#include <string.h>

#define MIB (UINT64_C(1) << 20)
// A file may have this much memory, so that a small one cannot take much. Sound ones need about 20 times their size.
#define BASE_MEMORY (64 * MIB)
#define MEMORY_PER_BYTE 64
#define MAX_MEMORY (2048 * MIB)
// For the names in all stacks. A file holds each name once, but a writer may spell it for every stack.
#define SPELLING_PER_MEMORY 8

struct reading reading_start(const char *name, size_t size)
{
	uint64_t memory = MIN(BASE_MEMORY + (uint64_t)size * MEMORY_PER_BYTE, MAX_MEMORY);
	return (struct reading){ name, profile_create(DETAIL_ALL), .memory_left = memory,
				 .spelling_left = memory * SPELLING_PER_MEMORY, .count_left = PROFILE_MAX_COUNT };
}

// Whoever shows a trouble also shows its main reason.
static void explain_troubles(struct stats *stats)
{
	for (enum trouble trouble = 0; trouble < TROUBLES; trouble++)
		if (stats->total.troubles[trouble] && !stats_main_reason(stats, trouble))
			list_push(&stats->causes,
				  ((struct trouble_cause){ trouble, alloc_copy("the reason was not saved"),
							   stats->total.troubles[trouble], 0, stats->seconds }));
}

char *reading_end(struct reading *reading, struct profile **ret)
{
	if (reading->error) {
		profile_destroy(reading->profile);
		return reading->error;
	}
	explain_troubles(&reading->profile->stats);
	profile_finish(reading->profile);
	*ret = reading->profile;
	return NULL;
}

void reading_fail(struct reading *reading, const char *format, ...)
{
	if (reading->error)
		return;
	va_list arguments;
	va_start(arguments, format);
	reading->error = alloc_format_list(format, arguments);
	va_end(arguments);
}

bool reading_require(struct reading *reading, bool condition, const char *what)
{
	if (!condition)
		reading_fail(reading, "it is damaged: %s", what);
	return condition;
}

static bool take(uint64_t *left, uint64_t amount)
{
	if (amount > *left)
		return false;
	*left -= amount;
	return true;
}

bool reading_spend(struct reading *reading, size_t bytes)
{
	if (!take(&reading->memory_left, bytes))
		reading_fail(reading, "it would need more memory than a file of its size is allowed");
	return !reading->error;
}

uint64_t reading_count(struct reading *reading, uint64_t count)
{
	if (take(&reading->count_left, count))
		return count;
	reading_fail(reading, "its counts add up to more than a profile can hold");
	return 0;
}

double reading_seconds(struct reading *reading, double seconds)
{
	bool is_sound = seconds >= 0 && seconds <= PROFILE_MAX_SECONDS;
	return reading_require(reading, is_sound, "a length of time is out of range") ? seconds : 0;
}

double reading_rate(struct reading *reading, double rate)
{
	bool is_sound = rate == 0 || (rate >= READING_MIN_RATE && rate <= READING_MAX_RATE);
	return reading_require(reading, is_sound, "the rate is out of range") ? rate : 0;
}

void reading_add_warning(struct reading *reading, const char *warning)
{
	if (reading_require(reading, reading->profile->warnings.count < READING_MAX_WARNINGS,
			    "it has too many warnings"))
		list_push(&reading->profile->warnings, alloc_copy(warning));
}

static size_t length_of(const char *text)
{
	return text ? strlen(text) : 0;
}

static bool spell(struct reading *reading, const char *first, const char *second)
{
	if (!take(&reading->spelling_left, length_of(first) + length_of(second)))
		reading_fail(reading, "its stacks would be longer as text than a file of its size is allowed");
	return !reading->error;
}

bool reading_admit_stack(struct reading *reading, const struct profile_stack *stack)
{
	if (stack->depth > READING_MAX_DEPTH)
		reading_fail(reading, "a stack has more than %d frames", READING_MAX_DEPTH);
	if (!reading_spend(reading, sizeof *stack + stack->depth * sizeof(void *)))
		return false;
	const struct process_info *process = profile_process_of(reading->profile, stack);
	spell(reading, reading->profile->threads.items[stack->thread].name, process->host);
	spell(reading, process->pid ? NULL : process->command, NULL);
	for (size_t depth = 0; depth < stack->depth && !reading->error; depth++)
		spell(reading, stack->frames[depth]->function->name, stack->frames[depth]->function->file);
	return !reading->error;
}

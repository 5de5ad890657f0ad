// pprof_whole.c: reads a profile from the fields that formats/pprof.c adds to pprof's.
#include "saved/pprof.h"

#include <limits.h>
#include <string.h>

#define MAX_PERIOD_DOUBLINGS 40 // periods of PROFILE_MAX_SECONDS need fewer
#define MAX_CAUSES 1000
#define MAX_RUNTIMES 16

// Gives `value` if it is below `limit`, and otherwise 0.
static uint64_t below(const struct pprof_file *file, uint64_t value, uint64_t limit, const char *what)
{
	if (value < limit)
		return value;
	reading_fail(file->reading, "it is damaged: %s is out of range", what);
	return 0;
}

static const char *needed_text(const struct pprof_file *file, uint64_t field)
{
	return reading_require(file->reading, field, "a text is missing") ? pprof_file_text(file, field) : "";
}

// An original is shorter than its escaped form, and takes its place.
static void restore_original(const struct pprof_file *file, const struct pprof_original *original)
{
	const char *digits = original->hexadecimal ? original->hexadecimal : "";
	size_t length = strlen(digits) / 2;
	bool is_sound = strspn(digits, "0123456789abcdef") == 2 * length &&
			length < strlen(pprof_file_string(file, original->index));
	if (!reading_require(file->reading, is_sound, "a text does not fit its original"))
		return;
	char *text = file->message->strings[original->index];
	for (size_t i = 0; i < length; i++)
		text[i] = (char)strtol((char[]){ digits[2 * i], digits[2 * i + 1], '\0' }, NULL, 16);
	text[length] = '\0';
}

static struct counts read_counts(struct reading *reading, const struct pprof_counts *message)
{
	return (struct counts){
		.ticks = reading_count(reading, message->ticks),
		.samples = reading_count(reading, message->samples),
		.troubles = { [TROUBLE_MISSED] = reading_count(reading, message->missed),
			      [TROUBLE_DROPPED] = reading_count(reading, message->dropped),
			      [TROUBLE_GAP] = reading_count(reading, message->gaps) },
	};
}

static struct trouble_cause read_cause(const struct pprof_file *file, const struct pprof_cause *message)
{
	// The kernel's copy of a thread may date from just before the interval.
	return (struct trouble_cause){
		.trouble = (enum trouble)below(file, message->trouble, TROUBLES, "a kind of trouble"),
		.reason = alloc_copy(needed_text(file, message->reason)),
		.count = reading_count(file->reading, message->count),
		.first = reading_seconds(file->reading, message->first),
		.last = reading_seconds(file->reading, message->last < 0 ? 0 : message->last),
	};
}

static void read_stats(const struct pprof_file *file, const struct pprof_stats *message)
{
	struct reading *reading = file->reading;
	struct stats *stats = &reading->profile->stats;
	bool is_sound = message->total_count == 1 && message->periods_count <= STATS_PERIODS &&
			message->period_doublings <= MAX_PERIOD_DOUBLINGS && message->causes_count <= MAX_CAUSES &&
			message->stops_by_length_count <= STATS_BUCKETS;
	if (!reading_require(reading, is_sound, "the statistics are out of range"))
		return;
	stats->seconds = reading_seconds(reading, message->seconds);
	stats->total = read_counts(reading, message->total[0]);
	stats->ticks_active = reading_count(reading, message->ticks_active);
	for (size_t i = 0; i < message->periods_count; i++)
		stats->periods[i] = read_counts(reading, message->periods[i]);
	stats->period_doublings = message->period_doublings;
	for (size_t i = 0; i < message->causes_count; i++)
		list_push(&stats->causes, read_cause(file, message->causes[i]));
	stats->used_kernel = message->used_kernel;
	stats->used_ptrace = message->used_ptrace;
	stats->last_was_kernel = message->last_was_kernel;
	stats->task_looks = reading_count(reading, message->task_looks);
	stats->task_samples = reading_count(reading, message->task_samples);
	stats->stops = reading_count(reading, message->stops);
	stats->longest_stop_ns = message->longest_stop_ns;
	for (size_t i = 0; i < message->stops_by_length_count; i++)
		stats->stops_by_length[i] = reading_count(reading, message->stops_by_length[i]);
}

static void read_heading(const struct pprof_file *file, const struct pprof_heading *heading)
{
	struct reading *reading = file->reading;
	struct profile *profile = reading->profile;
	profile->rate = reading_rate(reading, heading->rate);
	profile->mode = (enum mf_mode)below(file, heading->mode, MF_MODE_GIL + 1, "the mode");
	profile->python_only = heading->python_only;
	profile->infers_workers = heading->infers_workers;
	profile->has_states = heading->has_states;
	profile->has_causes = heading->has_causes;
	profile->is_whole_run = heading->is_whole_run;
	profile->has_process_roots = heading->has_process_roots;
	profile->has_thread_roots = heading->has_thread_roots;
	profile->ran_out_of_memory = heading->ran_out_of_memory;
	profile->lacks_some_threads = heading->lacks_some_threads;
	if (reading_require(reading, heading->stats_count == 1, "the statistics are missing"))
		read_stats(file, heading->stats[0]);
	for (size_t i = 0; i < heading->warnings_count && !reading->error; i++)
		reading_add_warning(reading, needed_text(file, heading->warnings[i]));
}

static pid_t read_id(const struct pprof_file *file, uint32_t id)
{
	return (pid_t)below(file, id, (uint64_t)INT_MAX + 1, "the id of a process or thread");
}

static void read_process(const struct pprof_file *file, const struct pprof_process *message)
{
	struct process_info info = {
		.pid = read_id(file, message->pid),
		.host = (char *)pprof_file_text(file, message->host),
		.command = (char *)needed_text(file, message->command),
		.program_path = (char *)pprof_file_text(file, message->program_path),
		.program_build_id = (char *)pprof_file_text(file, message->program_build_id),
		.ticks = reading_count(file->reading, message->ticks),
	};
	size_t runtimes = below(file, message->runtimes_count / 2, MAX_RUNTIMES, "the number of runtimes");
	for (size_t i = 0; i < runtimes; i++) {
		struct mf_runtime_info runtime = {
			.title = needed_text(file, message->runtimes[2 * i]),
			.version = needed_text(file, message->runtimes[2 * i + 1]),
			.language = i < message->languages_count ? pprof_file_text(file, message->languages[i]) : NULL,
		};
		process_info_add_runtime(&info, &runtime);
	}
	profile_add_process(file->reading->profile, &info);
	process_info_clear_runtimes(&info);
}

static void read_thread(const struct pprof_file *file, const struct pprof_thread *message)
{
	struct profile *profile = file->reading->profile;
	profile_add_thread(profile, below(file, message->process, profile->processes.count, "a thread's process"),
			   read_id(file, message->tid), pprof_file_text(file, message->name));
}

// NULL after an error.
static const struct frame *read_frame(const struct pprof_file *file, const struct pprof_location *location)
{
	if (!reading_require(file->reading, location->lines_count == 1, "a location has not exactly one line"))
		return NULL;
	const struct pprof_function *message = pprof_file_function(file, location->lines[0]->function);
	if (!message)
		return NULL;
	struct function function = {
		.category = (enum category)below(file, message->category, CATEGORIES, "a function's category"),
		.is_nameless = message->is_nameless,
		.flags = message->flags,
		.name = needed_text(file, message->name),
		.file = pprof_file_text(file, message->file),
		.module = pprof_file_text(file, message->module),
		.module_path = pprof_file_text(file, message->module_path),
		.build_id = pprof_file_text(file, message->build_id),
	};
	if (category_has_language(function.category))
		function.language = needed_text(file, message->language);
	struct frame frame = { 0, &function, pprof_file_line(file, location->lines[0]), location->flags };
	return frames_add_like(&file->reading->profile->frames, &frame);
}

static struct measures read_measures(struct reading *reading, const struct pprof_sample *sample)
{
	bool has_count = sample->values_count && sample->values[0] >= 0;
	if (!reading_require(reading, has_count, "a sample has no count"))
		return (struct measures){ 0 };
	return (struct measures){
		.count = reading_count(reading, (uint64_t)sample->values[0]),
		.looks = reading_count(reading, sample->looks),
		.troubles = { [TROUBLE_MISSED] = reading_count(reading, sample->missed),
			      [TROUBLE_DROPPED] = reading_count(reading, sample->dropped),
			      [TROUBLE_GAP] = reading_count(reading, sample->gaps) },
		.in_short_waits = reading_count(reading, sample->in_short_waits),
		.in_long_turns = reading_count(reading, sample->in_long_turns),
		.longest_wait = reading_seconds(reading, sample->longest_wait),
		.longest_turn = reading_seconds(reading, sample->longest_turn),
		.longest_collection = reading_seconds(reading, sample->longest_collection),
	};
}

// A later release may know more causes.
static enum mf_cause read_cause_of_wait(const struct pprof_sample *sample)
{
	return sample->cause <= MF_CAUSE_LISTENER ? (enum mf_cause)sample->cause : MF_CAUSE_UNKNOWN;
}

// `frames` runs parallel to the file's locations.
static void read_stack(const struct pprof_file *file, const struct frame *const *frames,
		       const struct pprof_sample *sample, bool is_surveyed)
{
	struct reading *reading = file->reading;
	struct profile *profile = reading->profile;
	size_t roots = (size_t)profile->has_process_roots + profile->has_thread_roots;
	if (!reading_require(reading, sample->locations_count > roots, "a stack has no frames"))
		return;
	struct profile_stack stack = {
		.thread = below(file, sample->thread, profile->threads.count, "a stack's thread"),
		.depth = sample->locations_count - roots,
		.state = { sample->traits, (enum category)below(file, sample->code, CATEGORIES, "a stack's category"),
			   read_cause_of_wait(sample), pprof_file_text(file, sample->awaited) },
		.measures = read_measures(reading, sample),
	};
	stack.frames = alloc_zeroed(stack.depth, sizeof(void *));
	for (size_t i = 0; i < stack.depth && !reading->error; i++) {
		struct pprof_location *const *location = pprof_file_location(file, sample->locations[i]);
		stack.frames[stack.depth - 1 - i] = location ? frames[location - file->message->locations] : NULL;
	}
	if (reading_admit_stack(reading, &stack))
		(is_surveyed ? profile_add_surveyed : profile_add_stack)(profile, &stack);
	free(stack.frames);
}

static void read_stacks(const struct pprof_file *file)
{
	const struct pprof_profile *message = file->message;
	const struct frame **frames = alloc_zeroed(message->locations_count, sizeof(void *));
	for (size_t i = 0; i < message->locations_count && !file->reading->error; i++)
		frames[i] = read_frame(file, message->locations[i]);
	for (size_t i = 0; i < message->samples_count && !file->reading->error; i++)
		read_stack(file, frames, message->samples[i], false);
	for (size_t i = 0; i < message->survey_count && !file->reading->error; i++)
		read_stack(file, frames, message->survey[i], true);
	free(frames);
}

void pprof_read_whole(const struct pprof_file *file)
{
	struct reading *reading = file->reading;
	const struct pprof_profile *message = file->message;
	if (message->headings[0]->version > PPROF_VERSION)
		reading_fail(reading, "it is of version %u, from a later release; this one reads up to version %d",
			     message->headings[0]->version, PPROF_VERSION);
	for (size_t i = 0; i < message->originals_count && !reading->error; i++)
		restore_original(file, message->originals[i]);
	read_heading(file, message->headings[0]);
	reading_require(reading, message->processes_count, "it has no process");
	for (size_t i = 0; i < message->processes_count && !reading->error; i++)
		read_process(file, message->processes[i]);
	for (size_t i = 0; i < message->threads_count && !reading->error; i++)
		read_thread(file, message->threads[i]);
	read_stacks(file);
}

#include "record/subjects.h"

#include "common/reserve.h"

#include <string.h>

#define MAX_MESSAGES 50
// A handle never forgets a site, and would grow for ever under a program that keeps making code. So a handle with more
// sites than the following is replaced between intervals.
#define MAX_SITES_KEPT 50000

static void say_once(struct subjects *subjects, const char *message)
{
	EACH(said, &subjects->said)
		if (strcmp(*said, message) == 0)
			return;
	if (subjects->said.count > MAX_MESSAGES)
		return;
	list_push(&subjects->said, alloc_copy(message));
	cli_say("%s", subjects->said.count > MAX_MESSAGES ? "further notices are left out" : message);
}

static void report_notices(struct subjects *subjects, struct subject *subject)
{
	for (const char *notice; subject->process && (notice = mf_process_next_notice(subject->process));)
		say_once(subjects, notice);
}

void subjects_report_notices(struct subjects *subjects)
{
	EACH(subject, &subjects->all)
		report_notices(subjects, *subject);
}

struct mf_error *subjects_open(struct subjects *subjects, pid_t pid, struct mf_process **ret)
{
	if (!subjects->debug_cache)
		subjects->debug_cache = ALLOC_RETRY(mf_debug_cache_create());
	return mf_process_open_with_cache(pid, subjects->flags, subjects->debug_cache, ret);
}

struct subject *subjects_add(struct subjects *subjects, pid_t pid, struct mf_process *process)
{
	struct subject *subject = subject_create(pid, process, subjects->keeps, subjects->rate);
	list_push(&subjects->all, subject);
	if (!process)
		return subject;
	if (subjects->prints_logs)
		cli_print_log(process);
	mf_process_use_copier(process, subjects->copier);
	if (!subjects->socket_cache)
		subjects->socket_cache = ALLOC_RETRY(mf_socket_cache_create());
	mf_process_use_socket_cache(process, subjects->socket_cache);
	list_push(&subjects->living, subject);
	return subject;
}

void subjects_use_copier(struct subjects *subjects, struct mf_copier *copier)
{
	subjects->copier = copier;
	EACH(subject, &subjects->living)
		mf_process_use_copier((*subject)->process, copier);
}

void subjects_follow(struct subjects *subjects, pid_t ancestor)
{
	if (subjects->follows_family)
		family_add_ancestor(&subjects->family, ancestor);
	else
		family_init(&subjects->family, ancestor);
	subjects->follows_family = true;
}

// True if the error is a lack of memory. The reserve is then told, which ends the recording.
static bool note_lack_of_memory(const struct mf_error *error)
{
	bool lacks_memory = error && mf_error_kind(error) == MF_NO_MEMORY;
	if (lacks_memory)
		reserve_handle_failure();
	return lacks_memory;
}

static bool is_charged_to_parent(struct subjects *subjects, pid_t pid)
{
	EACH(subject, &subjects->living)
		if (mf_process_charge_child((*subject)->process, pid))
			return true;
	return false;
}

static void add_newcomer(struct subjects *subjects, pid_t pid)
{
	struct mf_process *process;
	struct mf_error *error = subjects_open(subjects, pid, &process);
	if (!error)
		subjects_add(subjects, pid, process);
	else if (!note_lack_of_memory(error) && mf_error_kind(error) != MF_GONE)
		say_once(subjects, mf_error_message(error));
	mf_error_free(error);
}

void subjects_add_newcomers(struct subjects *subjects)
{
	if (!subjects->follows_family)
		return;
	family_update(&subjects->family);
	EACH(pid, &subjects->family.news)
		if (*pid != subjects->all.items[0]->info.pid || subjects->all.items[0]->has_ended)
			list_push(&subjects->newcomers, *pid);
	size_t kept = 0;
	EACH(pid, &subjects->newcomers) {
		if (is_charged_to_parent(subjects, *pid))
			subjects->newcomers.items[kept++] = *pid;
		else
			add_newcomer(subjects, *pid);
	}
	subjects->newcomers.count = kept;
}

static void drop(struct subjects *subjects, struct subject *subject)
{
	size_t kept = 0;
	EACH(other, &subjects->all)
		if (*other != subject)
			subjects->all.items[kept++] = *other;
	subjects->all.count = kept;
	subject_destroy(subject);
}

// Stops sampling a subject that gave an error, and frees the error.
static void let_go(struct subjects *subjects, struct subject *subject, struct mf_error *error)
{
	if (mf_error_kind(error) != MF_GONE) {
		say_once(subjects, mf_error_message(error));
		subjects->failed |= subject->is_named;
	}
	mf_error_free(error);
	subject->has_ended = true;
	if (subject->is_named)
		return;
	report_notices(subjects, subject);
	if (subject->counter.stacks.count)
		retirer_add(&subjects->retirer, subject);
	else
		drop(subjects, subject);
}

uint64_t subjects_sample(struct subjects *subjects, struct mf_tracer *tracer, enum mf_mode mode)
{
	subjects_add_newcomers(subjects);
	uint64_t kernel_wait_ns = 0;
	size_t kept = 0;
	EACH(entry, &subjects->living) {
		struct subject *subject = *entry;
		subjects->living.items[kept++] = subject;
		if (reserve_memory_has_run_out())
			continue;
		struct mf_error *error = mf_process_sample(subject->process, tracer, mode, &subject->sample);
		if (note_lack_of_memory(error)) {
			mf_error_free(error);
		} else if (error) {
			kept--;
			let_go(subjects, subject, error);
		} else {
			subject_note_runtimes(subject);
			kernel_wait_ns += subject->sample->kernel_wait_ns;
		}
	}
	subjects->living.count = kept;
	return kernel_wait_ns;
}

const struct mf_sample *subjects_survey(struct subject *subject)
{
	const struct mf_sample *survey = NULL;
	struct mf_error *error = reserve_memory_has_run_out() ? NULL : mf_process_survey(subject->process, &survey);
	note_lack_of_memory(error);
	mf_error_free(error); // the next sample will meet any other error again
	return survey;
}

const struct mf_task_look *subjects_look_at_tasks(struct subject *subject)
{
	const struct mf_task_look *look = NULL;
	struct mf_error *error =
		reserve_memory_has_run_out() ? NULL : mf_process_look_at_tasks(subject->process, &look);
	note_lack_of_memory(error);
	mf_error_free(error); // the next sample will meet any other error again
	return look;
}

bool subjects_are_on_clock(const struct subjects *subjects)
{
	EACH(subject, &subjects->living)
		if (!(*subject)->sample || (*subject)->sample->capture != MF_CAPTURE_CLOCK)
			return false;
	return subjects->living.count > 0;
}

void subjects_pause(struct subjects *subjects)
{
	EACH(subject, &subjects->living)
		mf_process_pause((*subject)->process);
}

void subjects_settle(struct subjects *subjects)
{
	retirer_finish(&subjects->retirer);
	EACH(subject, &subjects->all)
		subject_note_command(*subject);
}

static void reopen(struct subject *subject)
{
	struct mf_process *process;
	struct mf_error *error = mf_process_reopen(subject->process, &process);
	if (!error) {
		mf_process_close(subject->process);
		subject->process = process;
	}
	note_lack_of_memory(error);
	mf_error_free(error);
}

void subjects_start_over(struct subjects *subjects)
{
	size_t kept = 0;
	EACH(entry, &subjects->all) {
		struct subject *subject = *entry;
		if (subject->has_ended && !subject->is_named) {
			subject_destroy(subject);
			continue;
		}
		if (!subject->has_ended && subject->counter.site_count > MAX_SITES_KEPT)
			reopen(subject);
		counter_clear(&subject->counter);
		subjects->all.items[kept++] = subject;
	}
	subjects->all.count = kept;
}

void subjects_free(struct subjects *subjects)
{
	retirer_finish(&subjects->retirer);
	EACH(subject, &subjects->all)
		subject_destroy(*subject);
	EACH(said, &subjects->said)
		free(*said);
	if (subjects->follows_family)
		family_free(&subjects->family);
	mf_debug_cache_free(subjects->debug_cache);
	mf_socket_cache_free(subjects->socket_cache);
	mf_copier_free(subjects->copier);
	list_free(&subjects->all);
	list_free(&subjects->living);
	list_free(&subjects->newcomers);
	list_free(&subjects->said);
}

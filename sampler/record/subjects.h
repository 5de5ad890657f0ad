// subjects.h: the processes of a recording: those that the user named and, if asked, their descendants.
#pragma once

#include "common/family.h"
#include "record/retirer.h"

struct subjects {
	unsigned flags; // for mf_process_open
	bool prints_logs;
	enum profile_keeps keeps;
	double rate;
	LIST(struct subject *) all; // those that the user named come first
	LIST(struct subject *) living;
	bool follows_family;
	struct family family;
	LIST(pid_t) newcomers; // descendants that have no handle yet
	struct mf_debug_cache *debug_cache;
	struct mf_socket_cache *socket_cache;
	struct mf_copier *copier; // NULL for ptrace
	struct retirer retirer;
	LIST(char *) said; // messages already printed, which forked workers would repeat
	bool failed;	   // a process that the user named could not be read any longer
};

// Gives a handle that shares what it learns of files with the other subjects.
struct mf_error *subjects_open(struct subjects *subjects, pid_t pid, struct mf_process **ret);
// The new subject owns the handle; see subject_create.
struct subject *subjects_add(struct subjects *subjects, pid_t pid, struct mf_process *process);
// For the subjects so far, and later ones. They own the copier.
void subjects_use_copier(struct subjects *subjects, struct mf_copier *copier);
// May be called for several ancestors.
void subjects_follow(struct subjects *subjects, pid_t ancestor);
// Opens the descendants that are new, as each sample does.
void subjects_add_newcomers(struct subjects *subjects);
// Leaves a `sample` in each living subject, unless memory has run out (reserve.h). Gives the nanoseconds for which
// sampling waited for system calls to return.
uint64_t subjects_sample(struct subjects *subjects, struct mf_tracer *tracer, enum mf_mode mode);
// Gives NULL if memory has run out, or the survey failed.
const struct mf_sample *subjects_survey(struct subject *subject);
const struct mf_task_look *subjects_look_at_tasks(struct subject *subject);
// Whether the kernel's clock, and not ours, timed the latest sample of every living subject.
bool subjects_are_on_clock(const struct subjects *subjects);
// Until the next sample, the subjects cost nothing.
void subjects_pause(struct subjects *subjects);
// Waits for the retirer and updates the commands. Every subject may then be read, until the next sample.
void subjects_settle(struct subjects *subjects);
void subjects_report_notices(struct subjects *subjects);
// Forgets all counts, and the processes that have ended.
void subjects_start_over(struct subjects *subjects);
void subjects_free(struct subjects *subjects);

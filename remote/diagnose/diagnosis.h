// diagnosis.h: what a dump tells beyond its stacks: what each thread waits for, which threads never can go on, and
// values and tasks.
//
// A diagnosis observes the hold, and may ask for the threads to be read again. It owns what it adds to the sample.
#pragma once

#include "capture/hold.h"
#include "diagnose/contents.h"
#include "diagnose/cycles.h"
#include "diagnose/open_files.h"

// A zeroed diagnosis can be freed.
struct mf_diagnosis {
	struct mf_observer observer; // first, so that its functions can find the rest
	struct mf_program *program;
	pid_t tid; // the thread to show; 0 for all
	bool collecting;
	struct mf_snapshot memory;
	struct mf_findings findings;
	struct mf_cycles cycles;
	struct mf_contents contents;
	struct mf_descriptors descriptors;
	struct mf_pool texts;
	MF_VEC(const struct mf_thread *) results;
};

// `wants` is a set of enum mf_want.
void mf_diagnosis_init(struct mf_diagnosis *diagnosis, struct mf_program *program, pid_t tid, unsigned wants);
void mf_diagnosis_free(struct mf_diagnosis *diagnosis);

// Before each round: forgets the last round's findings. Then add every thread, in order of id.
void mf_diagnosis_begin(struct mf_diagnosis *diagnosis);
// False when memory runs out.
bool mf_diagnosis_add_thread(struct mf_diagnosis *diagnosis, struct mf_tracked_thread *thread);
// After each round: adds locks, deadlocks, values and tasks to the sample. False if another round might do better.
bool mf_diagnosis_conclude(struct mf_diagnosis *diagnosis, bool is_final, struct mf_sample *sample);
// After the last round: adds the waits for descriptors and children, which can be slow to describe.
void mf_diagnosis_finish(struct mf_diagnosis *diagnosis);

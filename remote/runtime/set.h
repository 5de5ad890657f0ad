// set.h: the runtimes of one process. The layers above ask the set, and never name a runtime.
#pragma once

#include "runtime/runtime.h"

struct mf_runtimes {
	struct mf_runtime_context context;
	struct mf_runtime *items[MF_MAX_RUNTIMES]; // the Pythons first, in the order of their loading
	size_t count, python_count;
	unsigned generation;	   // rises when a runtime comes or goes
	struct mf_map passed_over; // modules in which nothing is left to find
	bool has_excuse;	   // a notice has said why there is no Python
};

#define MF_EACH_PYTHON(member, set) \
	for (struct mf_runtime *const *(member) = (set)->items; (member) < (set)->items + (set)->python_count; \
	     (member)++)

// What the runtimes have copied of one thread. A zeroed struct is valid, and its storage is reused.
struct mf_runtime_copies {
	unsigned generation; // of the set, when the copies were planned
	struct {
		const struct mf_runtime_ops *ops;
		void *copy;
	} of[MF_MAX_RUNTIMES];
	struct mf_python_stack stacks[MF_MAX_RUNTIMES]; // of each Python, where there are several
};

// After the mappings were listed: drops the runtimes that were unloaded, and looks for new runtimes. A runtime that
// cannot be read gets a notice.
void mf_runtimes_refresh(struct mf_runtimes *set);
// For a module that has turned up on a stack: whether a refresh may now find a runtime in it.
bool mf_runtimes_have_overlooked(const struct mf_runtimes *set, struct mf_module *module);
// Leaves the set empty, and ready for another program.
void mf_runtimes_clear(struct mf_runtimes *set);
// The runtime that was found in the module's file, as it is loaded there; or NULL.
struct mf_runtime *mf_runtimes_find(const struct mf_runtimes *set, struct mf_module *module);

// Before the thread is held: allocates what mf_runtimes_copy needs.
void mf_runtimes_plan_copies(const struct mf_runtimes *set, struct mf_runtime_copies *copies);
void mf_runtime_copies_free(struct mf_runtime_copies *copies);
// The unwind hooks are empty if the set has changed since the copies were planned.
struct mf_unwind_hooks mf_runtimes_unwind_hooks(const struct mf_runtimes *set, const struct mf_runtime_copies *copies);

// The rest are the functions of struct mf_runtime_ops, over the whole set.

void mf_runtimes_prepare(const struct mf_runtimes *set, bool threads_changed);
bool mf_runtimes_list_running(const struct mf_runtimes *set, struct mf_tids *ret);
void mf_runtimes_copy(const struct mf_runtimes *set, const struct mf_captured_thread *thread,
		      struct mf_snapshot *snapshot, struct mf_runtime_copies *ret);
bool mf_runtimes_need_native_frames(const struct mf_runtimes *set, const struct mf_runtime_copies *copies);
// Whether every runtime has a plan. If not, nothing is written.
bool mf_runtimes_have_plans(const struct mf_runtimes *set);
bool mf_runtimes_write_plan(const struct mf_runtimes *set, struct mf_plan *plan);
mf_doubts mf_runtimes_resolve(const struct mf_runtimes *set, const struct mf_captured_thread *thread,
			      struct mf_snapshot *snapshot, struct mf_runtime_copies *copies,
			      const struct mf_native_stack *native, struct mf_python_stack *ret);
struct mf_native_facts mf_runtimes_describe(const struct mf_runtimes *set, struct mf_module *module, uint64_t address);
enum mf_module_origin mf_runtimes_origin(const struct mf_runtimes *set, struct mf_module *module);
bool mf_runtimes_can_call(const struct mf_runtimes *set, struct mf_module *module, uint64_t start);
char *mf_runtimes_thread_name(const struct mf_runtimes *set, pid_t inner_tid);
char *mf_runtimes_script_directory(const struct mf_runtimes *set, const char *file, size_t index);
bool mf_runtimes_read_source(const struct mf_runtimes *set, const char *file, char **ret);
bool mf_runtimes_identify_lock(const struct mf_runtimes *set, struct mf_snapshot *memory,
			       const struct mf_futex_wait *wait, struct mf_lock *ret);
// 0 also if the runtime has left the set since it identified the lock.
uint64_t mf_runtimes_lock_owner(const struct mf_runtimes *set, struct mf_snapshot *memory, const struct mf_lock *lock);
bool mf_runtimes_are_collecting(const struct mf_runtimes *set, struct mf_snapshot *memory);
// The `start_symbol` of each kind of runtime; NULL past the last.
const char *mf_runtime_start_symbol(size_t index);
// Whether any Python's values and tasks can be read.
bool mf_runtimes_can_be_inspected(const struct mf_runtimes *set);
// The Python to ask about a running frame or an object. NULL unless it is one whose values can be read.
struct mf_runtime *mf_runtimes_of_frame(const struct mf_runtimes *set, struct mf_inspection *inspection,
					uint64_t frame);
struct mf_runtime *mf_runtimes_of_object(const struct mf_runtimes *set, struct mf_snapshot *memory, uint64_t object);
// The Python that identified the lock; NULL if none did, or if that Python has left the set.
struct mf_runtime *mf_runtimes_of_lock(const struct mf_runtimes *set, const struct mf_lock *lock);
// For any runtime that we know, whether a process has it or not.
bool mf_is_object_header(const char *tag, const char *first_member);

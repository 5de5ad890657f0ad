// runtime.h: an interpreter in the target. A new runtime needs a table of these functions and an entry in set.c.
#pragma once

#include "base/doubts.h"
#include "base/notices.h"
#include "base/pool.h"
#include "jit/unwind_hooks.h"
#include "kernel/plan.h"
#include "runtime/control_ops.h"
#include "target/live.h"

struct mf_python_frame {
	const char *function, *file; // in the runtime's string pool
	int line;		     // 0 if not known
	bool jit_run, inlined, line_approximate;
	bool is_wrapper;
	uint8_t python_index;		    // of its runtime in the set; only for a thread's frame
	const struct mf_readable *readable; // NULL, or in the string pool, where equal ones have one address
	const char *gap;		    // if set, this stands for frames that were lost, and says why
	uint64_t anchor;      // a stack address inside the native frame that runs this frame; 0 if not known
	uint64_t address;     // for reading its variables; 0 if that is not possible
	uint64_t identity;    // differs if the frame has moved on, or another frame has replaced it
	uint64_t instruction; // the same for all frames at one place in the bytecode; 0 if not known
};

// A bit for each Python of the set, by its index.
typedef unsigned mf_python_mask;

#define MF_GAP_BAD_FRAME "a Python frame is damaged or cannot be read"

// Where on a thread's stack a garbage collection began.
struct mf_collection_place {
	bool is_found;
	size_t frames_inside; // native frames; Python frames if there was no unwinding
	uint64_t slot;	      // without unwinding: where a word that looks like a return address was the only sign
};

struct mf_python_stack {
	MF_VEC(struct mf_python_frame) frames; // innermost first
	bool holds_gil;
	mf_python_mask gils_held; // set by set.h
	bool runs_python;	  // the thread holds the GIL, or needs none
	bool collecting;
	bool waits_for_gil;		       // only for a thread that `wants_markers` or `wants_causes`
	struct mf_collection_place collection; // only for a thread that `wants_markers`
	// Only for a thread that `wants_causes`. Each changes when the next callback of an event loop, or the next
	// collection, begins; 0 if that cannot be told.
	uint64_t turn_key, collection_key;
};

struct mf_captured_thread {
	pid_t inner_tid;
	bool is_main; // or may be, as the process's id is not known
	bool wants_markers, wants_causes;
	struct mf_position position;
	struct mf_span stack;		      // the part in use, as far as known
	const struct mf_native_stack *native; // NULL, except for the `copy` that follows `needs_native_frames`
};

// What a native frame is to someone who reads a Python stack.
enum mf_role {
	MF_ROLE_FOREIGN,  // the program's own code, or an extension's
	MF_ROLE_SYSTEM,	  // the C library
	MF_ROLE_WORK,	  // the interpreter, doing something that has a name
	MF_ROLE_GLUE,	  // the interpreter, in code that may do no more than pass a call on
	MF_ROLE_OPAQUE,	  // the interpreter, in code of which nothing is known
	MF_ROLE_PLUMBING, // the interpreter's evaluator and call machinery
	MF_ROLE_FFI,
};

// Where a module comes from, as far as a runtime can tell.
enum mf_module_origin {
	MF_ORIGIN_UNKNOWN,
	MF_ORIGIN_PACKAGE, // one that was installed for the runtime
	MF_ORIGIN_RUNTIME, // all of the module is the runtime, or its standard library
};

// Finds what a runtime's tables call a native function. A namer needs only the file, and so outlives the target.
struct mf_namer {
	// `address` is the file's own. NULL if there is no such name. The function itself may be NULL.
	const char *(*find)(unsigned version, struct mf_file *file, uint64_t address, struct mf_pool *strings);
	unsigned version; // of the runtime
};

// What a runtime knows of a native frame.
struct mf_native_facts {
	enum mf_role role;
	bool is_of_virtual_machine; // a runtime that is not a Python
	const char *name;	    // from the runtime's tables, for code in the runtime's own file
	bool only_passes_call;	    // by that name
	struct mf_namer namer;	    // for a name that can wait until the frame is shown
};

// A thread's wait in the system call futex.
struct mf_futex_wait {
	pid_t inner_tid;
	const struct mf_registers *registers;
	uint64_t address;
	uint32_t expected;
	bool is_shared; // the wait may be ended from outside the process
	bool has_timeout, inherits_priority;
};

// How a lock is related to the object that we name it by.
enum mf_lock_role {
	MF_LOCK_ITSELF,
	MF_LOCK_GUARD,	// of an object such as a queue or a file
	MF_LOCK_SIGNAL, // a means of sleeping until the object has news, which no thread holds
	MF_LOCK_IMPORT, // of the module that `variable` names, or else of all imports
};

struct mf_lock {
	enum mf_wait_kind kind;
	uint64_t address;
	uint64_t owner;				// where the owner is recorded; for a join, the thread itself
	const struct mf_module *runtime_module; // set by set.h, for a runtime's lock
	mf_python_mask python;			// likewise
	const char *python_title; // likewise, for the GIL of one of several Pythons; in the runtimes' string pool

	const char *object, *variable; // as in struct mf_wait
	uint64_t object_address;
	enum mf_lock_role role;
	uint64_t owner_thread; // a pthread_self(), if explain_lock has found the owner on record
};

// A thread as a dump has it. It may have moved on since.
struct mf_dumped_thread {
	pid_t inner_tid;
	size_t depth;
	const uint64_t *identities; // of its Python frames; 0 for another frame
};
typedef MF_VEC(uint64_t) mf_lock_addresses;

// A task that the end of another task wakes.
struct mf_awaiter {
	uint64_t task;
	const char *through; // as in struct mf_task_link
	bool is_waiting;     // false for the owner of a task group, while that owner does something else
};
typedef MF_VEC(struct mf_awaiter) mf_awaiters;

enum mf_task_state {
	MF_TASK_WAITING,
	MF_TASK_READY,	 // it waits only for its turn in the event loop; only in a profile
	MF_TASK_RUNNING, // its frames are a thread's, and its own stack is empty
	MF_TASK_STATES,
};

struct mf_found_task {
	const char *kind, *name;
	uint64_t address;
	enum mf_task_state state;
	const struct mf_python_stack *stack;
	const mf_awaiters *awaiters;
};

// As mf_process_want_values has them.
struct mf_value_choice {
	const char *const *names;
	size_t max_string;
};

// One reading of values and tasks.
struct mf_inspection {
	struct mf_snapshot *memory;
	struct mf_pool *texts; // for all results of the inspection
	struct mf_notices *notices;
	struct mf_map types;	 // the runtime's notes
	struct mf_map spellings; // among the texts, by the address of the object
	void (*add_task)(struct mf_inspection *inspection, const struct mf_found_task *task);
	bool is_for_profile; // the target runs on; tasks need no names, and a scheduler's own greenlet is left out
	struct mf_value_choice choice;
	uint64_t deadline; // after it, variables are left out; 0 for none
};

// As mf_host_evaluate has it if `frame` is set, and else as mf_host_follow has it.
struct mf_expression {
	const char *text;
	uint64_t frame, object;
	size_t path_start;
};

struct mf_inspect_ops {
	// The address and identity of every frame that any thread is running.
	void (*list_frames)(struct mf_runtime *runtime, struct mf_inspection *inspection, struct mf_python_stack *ret);
	const struct mf_variable *(*read_locals)(struct mf_runtime *runtime, struct mf_inspection *inspection,
						 uint64_t frame, bool arguments_only);
	// With no thread held: the part of list_tasks that can take long.
	void (*search_tasks)(struct mf_runtime *runtime, struct mf_inspection *inspection);
	void (*list_tasks)(struct mf_runtime *runtime, struct mf_inspection *inspection);
	// For a profile, in place of search_tasks: a small part of that search, before each listing.
	void (*follow_tasks)(struct mf_runtime *runtime, struct mf_inspection *inspection);
	// After a listing: adds one of its tasks again, unless that task has ended.
	void (*read_task)(struct mf_runtime *runtime, struct mf_inspection *inspection, uint64_t address);
	// With no thread held: adds to a lock from identify_lock what the frames of its waiter tell.
	void (*explain_lock)(struct mf_runtime *runtime, struct mf_inspection *inspection,
			     const struct mf_dumped_thread *waiter, struct mf_lock *lock);
	// Likewise: appends those locks that the thread's frames show it to hold. `wanted` has addresses as its keys.
	void (*list_held_locks)(struct mf_runtime *runtime, struct mf_inspection *inspection,
				const struct mf_dumped_thread *thread, const struct mf_map *wanted,
				mf_lock_addresses *ret);
	// One of the inspection's texts; NULL if there is no live object at the address.
	const char *(*spell_object)(struct mf_runtime *runtime, struct mf_inspection *inspection, uint64_t object);
	struct mf_error *(*evaluate)(struct mf_runtime *runtime, struct mf_inspection *inspection,
				     const struct mf_expression *expression, const char **ret);
	// By its type alone. The object may be of any Python, or be none.
	bool (*owns_object)(struct mf_runtime *runtime, struct mf_snapshot *memory, uint64_t object);
	bool (*is_object_header)(const char *tag, const char *first_member);
};

// What a runtime gets from the process that it runs in.
struct mf_runtime_context {
	struct mf_modules *modules;
	struct mf_code_map *code_map;
	struct mf_pool *strings;
	bool wants_readable_names;
	bool is_python_only;
};

// A runtime that is not a Python shows its frames as labels of native ones, through `hooks`. Of the other functions it
// needs only `attach`, `detach`, `prepare`, those that copy, `judge_walk` and `role`.
struct mf_runtime_ops {
	// If set, the runtime is not a Python, and is looked for only in modules whose name matches this pattern.
	const char *library;
	// An ELF section that gives the runtime away in a module of any name. May be NULL.
	const char *section;
	// Success with *ret == NULL means "not mine"; an error means "mine, but unreadable".
	struct mf_error *(*attach)(struct mf_runtime_context context, struct mf_module *module,
				   struct mf_runtime **ret);
	void (*detach)(struct mf_runtime *runtime);
	// Before the threads are captured, with no thread held.
	void (*prepare)(struct mf_runtime *runtime, bool threads_changed);
	// Appends the threads, by inner id, that run Python now. False if any thread could be running Python.
	bool (*list_running)(struct mf_runtime *runtime, struct mf_tids *ret);

	void *(*create_copy)(void);
	void (*destroy_copy)(void *copy);
	// With the thread held: follows pointers, so that the snapshot gets all that `resolve` will need.
	void (*copy)(struct mf_runtime *runtime, const struct mf_captured_thread *thread, struct mf_snapshot *snapshot,
		     void *ret);
	// Whether `copy` must be repeated, after the thread has been unwound while it is still held. May be NULL.
	bool (*needs_native_frames)(const void *copy);
	// `copy` as data, for the kernel to follow; `copy` then gets what the kernel has copied. NULL for a runtime
	// whose frames can be read only while the thread is held, and only with its registers.
	void (*write_plan)(struct mf_runtime *runtime, struct mf_plan *plan);
	// While the native frames are unwound.
	struct mf_unwind_ops hooks;
	// Afterwards, of a runtime that is not a Python: what is in doubt about the work of its hooks.
	mf_doubts (*judge_walk)(const void *copy, const struct mf_native_stack *native);
	// Of a Python: names the frames and finds their anchors. `native` is NULL if there was no unwinding.
	mf_doubts (*resolve)(struct mf_runtime *runtime, const struct mf_captured_thread *thread,
			     struct mf_snapshot *snapshot, void *copy, const struct mf_native_stack *native,
			     struct mf_python_stack *ret);

	// MF_ROLE_FOREIGN for code that is not the runtime's.
	enum mf_role (*role)(struct mf_runtime *runtime, struct mf_module *module, uint64_t address);
	// For readable names only: improves on `facts`, which have their role. May be NULL.
	void (*name_native)(struct mf_runtime *runtime, struct mf_module *module, uint64_t address,
			    struct mf_native_facts *facts);
	// These two may be NULL. The second tells whether the module's tables offer Python the function at `start`.
	enum mf_module_origin (*origin)(struct mf_runtime *runtime, struct mf_module *module);
	bool (*can_call)(struct mf_runtime *runtime, struct mf_module *module, uint64_t start);
	// To be freed; NULL if the runtime has no name for the thread. The function itself may be NULL.
	char *(*thread_name)(struct mf_runtime *runtime, pid_t inner_tid);
	// If `file` names the main script: one of the directories that may hold it, to be freed. NULL past the last,
	// and for any other file. The function itself may be NULL.
	char *(*script_directory)(struct mf_runtime *runtime, const char *file, size_t index);
	// Whether `file` names a source that only the target's memory has. If so, `ret` gets its text in UTF-8, to be
	// freed, or NULL. The function itself may be NULL.
	bool (*read_source)(struct mf_runtime *runtime, const char *file, char **ret);

	// False if the futex is none of the runtime's locks.
	bool (*identify_lock)(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_futex_wait *wait,
			      struct mf_lock *ret);
	// The pthread_self() of the thread that has the lock now, or 0.
	uint64_t (*lock_owner)(struct mf_runtime *runtime, struct mf_snapshot *memory, const struct mf_lock *lock);
	// May be NULL.
	bool (*is_collecting)(struct mf_runtime *runtime, struct mf_snapshot *memory);
	const struct mf_inspect_ops *inspect; // may be NULL
	const struct mf_control_ops *control; // may be NULL
	// A function that the runtime exports, and calls once it can be attached, before any of the user's Python runs.
	const char *start_symbol;
};

// The first member of each runtime's own state.
struct mf_runtime {
	const struct mf_runtime_ops *ops;
	struct mf_runtime_info info;
	struct mf_module *module;
};

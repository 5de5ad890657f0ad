// control_ops.h: what a runtime tells control/, so that a debugger can stop on its lines.
//
// These functions may be called while the debugger has stopped one thread alone. They read the present memory.
#pragma once

#include "runtime/flow.h"
#include "target/target.h"

struct mf_runtime;

// The interpreter's functions at which a debugger learns of events. 0 for one that it lacks.
struct mf_hooks {
	uint64_t runs_code;	   // its first argument is code that may be new
	uint64_t compiles;	   // likewise for its result, where `runs_code` may have been inlined
	uint64_t passes_exception; // called in each frame that an exception reaches, before the position is read
};

struct mf_live_thread {
	uint64_t address;
	uint64_t top;	  // the innermost frame that runs Python; 0 if there is none, or it is not set up yet
	uint64_t current; // the same as `current_field` has it
	struct mf_span current_field; // written at each call and return within one call of the evaluator
	// Where calls of the evaluator keep a `current_field` each: this is written when one begins or ends.
	struct mf_span level_field;
	uint64_t level; // its value, which is lower for a younger call
	bool has_exception;
	bool runs_in_parallel; // with other threads that run Python
};

enum mf_frame_life { MF_FRAME_RUNS, MF_FRAME_IS_SUSPENDED, MF_FRAME_HAS_ENDED };

struct mf_live_frame {
	uint64_t address, code;
	uint64_t bytecode; // the copy that this frame executes
	int64_t unit;	   // its position; negative before the first instruction
	struct mf_span position_field;
	uint64_t previous; // what the thread's `current` becomes when this frame ends
	uint64_t caller;   // the next older frame that runs Python, or 0
	bool ends_level;   // the end of this frame writes the thread's `level_field`, and not its `current_field`
	// Written just before the frame ends. Empty if a frame that is unwinding is sure to have its position read
	// again.
	struct mf_span state_field;
	// For a generator or a coroutine only. The field is written when it ends, and may be when it is suspended.
	struct mf_span life_field;
	enum mf_frame_life life;
	bool is_coroutine;
};

enum mf_code_kind_in_source { MF_CODE_BODY, MF_CODE_FUNCTION, MF_CODE_LAMBDA, MF_CODE_COMPREHENSION };

struct mf_found_code {
	uint64_t address, bytecode;
	const char *file;
	const char *path; // the same, unless the file is no path, but stands for one
	const char *name; // qualified, as far as that is known
	int first_line;
	bool is_standard;		  // part of the standard library
	bool runs_at_start;		  // in a module of that library which runs before any of the user's
	enum mf_code_kind_in_source kind; // a body is a module's or a class's
};

struct mf_code_visitor {
	bool (*wants_file)(void *arg, const struct mf_found_code *code); // only the file and the path are set
	void (*visit)(void *arg, const struct mf_found_code *code);
	void *arg;
};

#define MF_CLASS_NAME_SIZE 128

struct mf_raised {
	bool is_new;	  // it was raised in the innermost frame, and is not just passing through
	uint64_t object;  // may be 0
	bool is_instance; // or else the object is the argument from which an instance will be made
	char class_name[MF_CLASS_NAME_SIZE];
};

struct mf_control_ops {
	// NULL, or why this runtime cannot be stopped on its lines after all.
	struct mf_error *(*check)(struct mf_runtime *runtime);
	struct mf_hooks (*find_hooks)(struct mf_runtime *runtime);
	// Whether a JIT may run frames without fetching their bytecode or recording their positions.
	bool (*may_compile)(struct mf_runtime *runtime);
	// NULL, or why a line may be missed, and the remedy.
	const char *(*risk)(struct mf_runtime *runtime);

	// False for a thread that has never run Python.
	bool (*read_thread)(struct mf_runtime *runtime, uint64_t thread_pointer, struct mf_live_thread *ret);
	bool (*read_frame)(struct mf_runtime *runtime, uint64_t address, struct mf_live_frame *ret);
	// False unless the thread has an exception of the class with this name, or of a subclass.
	bool (*read_raised)(struct mf_runtime *runtime, const struct mf_live_thread *thread, const char *class_name,
			    struct mf_raised *ret);

	// Gives NULL, or why the bytecode cannot be understood.
	const char *(*read_flow)(struct mf_runtime *runtime, uint64_t code, uint64_t bytecode, struct mf_flow *ret);
	// Differs once the code at this address has been freed; 0 if there is none.
	uint64_t (*identify_code)(struct mf_runtime *runtime, uint64_t code);
	// Visits `root` and the code that is nested in it, or with a `root` of 0 all code in the process.
	void (*list_codes)(struct mf_runtime *runtime, uint64_t root, struct mf_code_visitor visitor);
};

// mixedframes.h: one stack of native and Python frames for each thread of another process.
//
// The library keeps no global state, never prints or exits, and installs no signal handler. Use a
// handle from one thread at a time. Structures are allocated by the library and may gain fields at
// their end. Strings that come from the target are bytes: escape them before you show them.
#ifndef MIXEDFRAMES_H
#define MIXEDFRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char *mf_version(void);
// NULL, unless the library was built without libunwind. Then every handle is MF_PYTHON_ONLY, and one that was not
// opened so has this text as a notice.
const char *mf_why_no_native_frames(void);

// Errors. A function that can fail returns NULL on success, or an error that the caller frees.

struct mf_error;

enum mf_error_kind {
	MF_NO_MEMORY,
	MF_OS,
	MF_GONE, // no such process or thread, or no longer
	MF_DENIED,
	MF_UNSUPPORTED,
	MF_BAD_DATA,
};

enum mf_error_kind mf_error_kind(const struct mf_error *error);
// One line that names the cause and, where there is one, the remedy.
const char *mf_error_message(const struct mf_error *error);
void mf_error_free(struct mf_error *error);

// Processes. An open handle costs the target nothing: it is traced only during a dump or a sample.

struct mf_process;

enum mf_flag {
	MF_ALL_FRAMES = 1 << 0,	    // keep the frames that the filter would hide
	MF_PYTHON_ONLY = 1 << 1,    // do no native unwinding
	MF_NO_CACHE = 1 << 2,	    // have libunwind step every frame; a running thread stays stopped for it
	MF_KERNEL_FRAMES = 1 << 3,  // add the kernel's frames; needs a copier
	MF_VFORK_CHILDREN = 1 << 4, // see mf_process_charge_child
	MF_READABLE_NAMES = 1 << 5, // give frames their `readable` names, and samples their markers
	MF_WORKERS = 1 << 6,	    // in samples, put a native pool's stacks under the thread that it works for
	MF_CAUSES = 1 << 7,	    // in samples, say what each thread waits for, and how long things have lasted
};

struct mf_runtime_info {
	const char *name;  // "cpython"
	const char *title; // "CPython"
	const char *version;
	bool shows_collections; // `collecting` is ever set for its threads
	const char *language;	// NULL for a Python; else as in its frames
};

struct mf_error *mf_process_open(pid_t pid, unsigned flags, struct mf_process **ret);
// Another handle for a running process. MF_GONE if it has ended, even if another has its id now.
struct mf_error *mf_process_reopen(const struct mf_process *process, struct mf_process **ret);
// A core file, plain or compressed, which can be dumped but not sampled. The files that it had mapped are looked for
// under `sysroot`, and `executable` stands for its program. Either may be NULL.
struct mf_error *mf_process_open_core(const char *path, const char *executable, const char *sysroot, unsigned flags,
				      struct mf_process **ret);
void mf_process_close(struct mf_process *process);
pid_t mf_process_pid(const struct mf_process *process);
// The command line, ending in NULL. Valid until the next dump or sample.
const char *const *mf_process_command(const struct mf_process *process);
// The path of its executable, and that file's build id in hexadecimal. Either is NULL if it is not known.
const char *mf_process_program(const struct mf_process *process, const char **build_id);
// Pythons come first; NULL past the last runtime. Valid until the next dump or sample.
const struct mf_runtime_info *mf_process_runtime(const struct mf_process *process, size_t index);
// Something that the user should be told, each once; NULL when there is nothing new.
const char *mf_process_next_notice(struct mf_process *process);
// Has `write` called with each line of a log for bug reports: what was found, chosen and doubted. The lines about the
// opening of the handle come first, and totals come when it is closed. They are for people, and may change between
// releases. `write` is called on the thread that is using the handle, never while a thread of the target is held, and
// must not use the handle. NULL turns the log off. mf_process_reopen passes the log on.
void mf_process_set_log(struct mf_process *process, void (*write)(void *arg, const char *line), void *arg);
// The name that Python gives the thread, or else the kernel's. NULL if the thread has ended.
const char *mf_process_thread_name(struct mf_process *process, pid_t tid);
// The working directory, as the process itself would name it. NULL if it is not known.
const char *mf_process_directory(struct mf_process *process);
// Opens a regular file for reading, by the path that the process would use now. It is never one outside the process's
// root. Gives a descriptor to close, or -1.
int mf_process_open_file(struct mf_process *process, const char *path);

enum { MF_NO_RANK = -1 };

// Where and when a process was seen. What is not known is NULL or 0.
struct mf_provenance {
	const char *host; // on which the process has the id that we know it by
	uint64_t time_ns; // since 1970: the present, or when a core was written
	pid_t ppid;
	uint64_t start_ticks; // since the host booted, as in /proc/PID/stat
	// In a job of torchrun, MPI or Slurm, by the process's environment. The rank may be MF_NO_RANK.
	int rank, world_size;
};

// Reads it anew, and stops no thread. Never NULL, and valid until the next call.
const struct mf_provenance *mf_process_provenance(struct mf_process *process);

struct mf_source {
	size_t line_count;
	const char *const *lines; // without line ends or tabs; converted to UTF-8 if a coding line asks for that
	const char *warning;	  // NULL, or why the lines could not be converted
};

// Reads the source that a frame's `file` names, after a dump or a walk. A relative name gives an error, unless we can
// tell which file it meant. `copy` is NULL, or the path of a file on this machine to read instead.
struct mf_error *mf_process_read_source(struct mf_process *process, const char *file, const char *copy,
					struct mf_source **ret);
void mf_source_free(struct mf_source *source);

// A census lists the processes that /proc shows us, without zombies and kernel threads. It stops no process. Use it
// from one thread at a time.

struct mf_census;

struct mf_census_entry {
	pid_t pid, ppid;
	const char *name;	  // the kernel's
	const char *command_line; // with spaces between its words
};

struct mf_error *mf_census_take(struct mf_census **ret);
void mf_census_free(struct mf_census *census);
// In the order of their ids; NULL past the last.
const struct mf_census_entry *mf_census_entry(const struct mf_census *census, size_t index);
// Whether the process runs CPython or PyPy, under any name, and be it a version that we cannot read. False if it has
// ended, and MF_DENIED if we may not look. The census remembers which files hold no interpreter.
struct mf_error *mf_census_runs_python(struct mf_census *census, pid_t pid, bool *ret);

// Frames. A stack is a list of sites, which are cheap to compare and store. Naming one can mean
// reading debug information, so a profiler leaves that until it has stopped sampling.

typedef uint32_t mf_site;

enum mf_frame_kind {
	MF_FRAME_NATIVE,
	MF_FRAME_PYTHON,
	MF_FRAME_JIT, // generated code that is not Python
	MF_FRAME_GAP, // stands for frames that could not be recovered
};

enum mf_frame_flag {
	MF_FRAME_INLINED = 1 << 0,
	MF_FRAME_GUESSED = 1 << 1, // found by a heuristic
	MF_FRAME_SIGNAL = 1 << 2,  // the kernel's frame under a signal handler
	MF_FRAME_JIT_RUN = 1 << 3, // a Python frame that compiled code is running
	MF_FRAME_LINE_APPROXIMATE = 1 << 4,
	MF_FRAME_INTERPRETER = 1 << 5, // the runtime's own native code
	MF_FRAME_SYSTEM = 1 << 6,      // the C library's, or the dynamic linker's
	MF_FRAME_KERNEL = 1 << 7,      // it has a function, and "[kernel]" as its module, but no address
	// These four are set only with MF_READABLE_NAMES or MF_WORKERS.
	MF_FRAME_MARKER = 1 << 8,  // no code: `function` says something of the stack, such as "<garbage collection>"
	MF_FRAME_WRAPPER = 1 << 9, // a compiler or the runtime made it to pass a call on
	MF_FRAME_TRANSLATED = 1 << 10, // `readable` has the file that its C was generated from, such as a .pyx
	MF_FRAME_ANONYMOUS = 1 << 11,  // the runtime's code with no name at all; a profile adds up such frames
	// With MF_FRAME_INTERPRETER: the runtime is one that has a `language`.
	MF_FRAME_VIRTUAL_MACHINE = 1 << 12,
};

// A frame as its author would write it.
struct mf_readable {
	const char *function, *file;
	int line;
};

// What is not known is NULL or 0.
struct mf_frame {
	enum mf_frame_kind kind;
	unsigned flags;
	const char *function;
	const char *file;
	int line;
	const char *module; // the file name, without its directory
	// The return address, or where the frame was interrupted. Samples leave it out for generated code, so that
	// a JIT that keeps moving its code does not keep making sites.
	uint64_t pc;
	uint64_t module_offset;	  // pc as the module's own tables count it
	uint64_t function_offset; // the start of the enclosing function, counted likewise
	const char *reason;	  // for a gap
	const struct mf_frame *inlined_into;
	const char *module_path;
	const char *build_id; // the module's, in hexadecimal
	// All 0 unless it says more than the frame's own function, file and line. If so, it stands for all three.
	struct mf_readable readable;
	const char *language; // of an MF_FRAME_JIT that its runtime has named: "java"
};

// The innermost frame at `site`; follow `inlined_into` for the rest. Valid until the handle is
// closed, also after the target has ended. NULL only for a site that this handle never gave.
const struct mf_frame *mf_process_frame(struct mf_process *process, mf_site site);

// A view chooses the frames that people see. It needs no handle. Use it from one thread at a time.

struct mf_view;

enum mf_showing {
	MF_SHOWN,
	MF_FOLDED, // a frame that is shown stands for it
	MF_HIDDEN, // by mf_view_hide
};

// `flags` are those of the handles: frames are folded with MF_READABLE_NAMES, unless MF_ALL_FRAMES is there too.
// NULL when memory runs out.
struct mf_view *mf_view_create(unsigned flags);
void mf_view_free(struct mf_view *view);
// Hides frames whose function, file or module matches a POSIX extended expression, or one that was given before.
struct mf_error *mf_view_hide(struct mf_view *view, const char *expression);
// `frames` is a stack, innermost first, with an entry for each inlined call. `ret` gets as many values.
void mf_view_apply(struct mf_view *view, const struct mf_frame *const *frames, size_t count, enum mf_showing *ret);

// Handles that share a cache read a file's symbols, unwind information and lines once between them, from whichever
// thread. While they sample, the cache reads large files ahead on a thread of its own, which has every signal blocked.
// Free it after them. NULL when memory runs out.
struct mf_debug_cache *mf_debug_cache_create(void);
void mf_debug_cache_free(struct mf_debug_cache *cache);
// Waits until the cache has read ahead all that it knows of.
void mf_debug_cache_wait(struct mf_debug_cache *cache);
// For what the handle reads from now on.
void mf_process_use_debug_cache(struct mf_process *process, struct mf_debug_cache *cache);
// As mf_process_open, which itself reads some files. `cache` may be NULL.
struct mf_error *mf_process_open_with_cache(pid_t pid, unsigned flags, struct mf_debug_cache *cache,
					    struct mf_process **ret);

// With MF_CAUSES, searches for the addresses of sockets take up to 1% of the time: of each handle's, or once for all
// that share a cache. Sample those from one thread at a time, and free the cache after them. NULL when memory runs out.
struct mf_socket_cache *mf_socket_cache_create(void);
void mf_socket_cache_free(struct mf_socket_cache *cache);
// mf_process_reopen passes the cache on.
void mf_process_use_socket_cache(struct mf_process *process, struct mf_socket_cache *cache);

// The kernel's copy. A handle that has a copier stops no thread for a sample: a BPF program copies the thread in an
// interrupt. That needs Linux 6.1, CAP_BPF and CAP_PERFMON. Where the program cannot be loaded, and for PyPy, the
// handle uses ptrace, as one without a copier does.

struct mf_copier;

// A faster clock would leave the machine's programs little time between its interrupts.
#define MF_MAX_CLOCK_RATE 10000

// Loads nothing yet. Handles may share a copier, from whichever thread. Free it after them. NULL when memory runs out.
struct mf_copier *mf_copier_create(void);
void mf_copier_free(struct mf_copier *copier);
// Loads the program, or gives the reason why it cannot be. Without this call, the first sample loads it, or the first
// dump that meets a running thread. With a `rate` above 0 and up to MF_MAX_CLOCK_RATE, a clock also ticks on each CPU
// that many times a second, for MF_MODE_CPU; see MF_CAPTURE_CLOCK. Only the first attempt at loading counts.
struct mf_error *mf_copier_load(struct mf_copier *copier, double rate);
// At most once for a handle. mf_process_reopen passes the copier on.
void mf_process_use_copier(struct mf_process *process, struct mf_copier *copier);

// For a handle with MF_VFORK_CHILDREN. True if process `child` runs in this process's memory, as it does between vfork
// or posix_spawn and its exec. It then needs no handle of its own: ask before each sample, and in MF_MODE_CPU its time
// counts for the thread that waits for it.
bool mf_process_charge_child(struct mf_process *process, pid_t child);

// After a sample by the clock, the kernel goes on copying the process. This ends that, until the next sample.
void mf_process_pause(struct mf_process *process);

// How a sample or a dump gets at running threads.
enum mf_capture_kind {
	MF_CAPTURE_PTRACE,
	MF_CAPTURE_KERNEL,
	// The sample has a stack for each tick of the copier's clock that met a thread on a CPU since the last sample,
	// oldest first, so a thread may be listed many times. Ask every 10 to 100 ms: code may be freed meanwhile.
	MF_CAPTURE_CLOCK,
};

// Stacks.

enum mf_thread_state {
	MF_THREAD_RUNNING,
	MF_THREAD_BLOCKED,
	MF_THREAD_STOPPED,
	MF_THREAD_ZOMBIE,
};

enum mf_gil {
	MF_GIL_NONE,
	MF_GIL_HELD,
	MF_GIL_WAITING, // only in a dump
};

// What a blocked thread of a sample waits for. It is cheaper to learn than a dump's mf_wait, and says less.
enum mf_cause {
	MF_CAUSE_UNKNOWN, // `awaited` may name the system call
	MF_CAUSE_GIL,
	MF_CAUSE_LOCK, // or anything else that waits in futex, such as an event or a queue
	MF_CAUSE_SLEEP,
	MF_CAUSE_SIGNAL,
	MF_CAUSE_CHILD,
	MF_CAUSE_STOPPED, // by a signal or a debugger
	MF_CAUSE_EVENTS,  // epoll, or many descriptors
	MF_CAUSE_PIPE,
	MF_CAUSE_FILE,	   // `awaited` is its path
	MF_CAUSE_SOCKET,   // `awaited` is the other end's address
	MF_CAUSE_CLIENT,   // a connection that the process has accepted; `awaited` is the process's own address
	MF_CAUSE_LISTENER, // a new connection; likewise
};

// What is not known is NULL or 0, as in a core, which records only the number.
struct mf_descriptor {
	int fd;
	const char *text; // all of the following, in words
	const char *type; // "file", "pipe", "socket" or "other"
	const char *name; // a path, or the kernel's "pipe:[5081]"
	const char *protocol, *local_address, *remote_address;
	pid_t peer_pid; // a process that has the other end of a pipe or Unix socket
};

enum mf_wait_kind {
	MF_WAIT_GIL,
	MF_WAIT_MUTEX,
	MF_WAIT_RLOCK,
	MF_WAIT_LOCK, // any other of Python's
	MF_WAIT_JOIN,
	MF_WAIT_COLLECTION,
	MF_WAIT_CHILD,
	MF_WAIT_IO,
	MF_WAIT_FILE_LOCK,
	MF_WAIT_OPEN,
};

struct mf_wait {
	enum mf_wait_kind kind;
	const char *name;   // of the kind: "mutex"
	const char *text;   // "waits for a mutex held by thread 4123"
	pid_t tid;	    // the thread that has to act, or 0
	bool owner_is_gone; // one is recorded, but is no thread of this process
	bool has_timeout;
	uint64_t address; // of a lock
	pid_t pid;	  // of a child, as the target counts; 0 for any
	size_t descriptor_count, descriptors_listed;
	const struct mf_descriptor *const *descriptors;

	const char *object;   // what a lock is part of, such as "Event", "Queue" or "multiprocessing.Lock"; or NULL
	const char *variable; // an expression that leads to that object, such as "self.lock"; or NULL
	bool is_inferred;     // `tid` or `process` is not recorded anywhere, but follows from what that one is doing
	pid_t process;	      // another process that has to act, as we count; 0 if no single one is known
	const char *path;     // of the file that is being locked or opened; or NULL
};

// Each thread waits for the next, and the last for the first.
struct mf_deadlock {
	size_t count;
	const struct mf_thread *const *threads;
};

struct mf_cycle_member {
	pid_t pid, tid;
	const char *text; // what it waits for, as in struct mf_wait
};

// Each thread seems to wait for the next, and the last for the first, but not every link is recorded: a plain Lock
// has no owner, and a pipe may yet be opened by others.
struct mf_probable_deadlock {
	size_t count;
	const struct mf_cycle_member *const *members;
};

// A frame's variables form a list, arguments first. Within one dump, equal lists have equal addresses.
struct mf_variable {
	const char *name;
	const char *value; // as Python would write it, within bounds
	bool is_argument;
	const struct mf_variable *next;
};

// One asyncio task waits for another, which is `task` or the one that has this link.
struct mf_task_link {
	const struct mf_task_stack *task;
	const char *through; // "await", "gather", "TaskGroup", "wait", "wait_for", "shield" or "as_completed"
};

// Work that is suspended, and so on no thread's stack.
struct mf_task_stack {
	const char *kind; // "asyncio" or "greenlet"
	const char *name; // may be NULL
	size_t depth;
	const mf_site *sites;			 // innermost first
	const struct mf_variable *const *locals; // for each site; NULL unless they were wanted

	uint64_t address; // of its object
	bool is_running;  // such a task has no frames, and is not listed: only a link or `group_owner` leads to it
	size_t awaited_count, awaiter_count;
	const struct mf_task_link *const *awaited, *const *awaiters;
	const struct mf_task_stack *group_owner; // of its TaskGroup, unless that task is among the awaiters; or NULL
};

struct mf_thread {
	pid_t tid;
	enum mf_thread_state state;
	const char *syscall; // NULL if it is in none
	enum mf_gil gil;
	bool complete; // no gap
	size_t depth;
	const mf_site *sites; // innermost first
	// In a core file.
	int signal; // the one that this thread died of, or 0
	bool has_fault_address;
	uint64_t fault_address;

	const char *gap_reason; // of the innermost gap
	bool collecting;	// it runs Python while a garbage collection is under way
	bool uninterruptible;	// blocked in state D, where no signal reaches it

	// In a dump.
	const struct mf_wait *wait; // NULL if it waits for nothing that we know
	bool deadlocked;
	const struct mf_variable *const *locals; // for each site; NULL unless they were wanted

	// In MF_MODE_CPU: earlier samples that were due, but found the thread queueing for a CPU at the end of a system
	// call, and left it out. This stack counts for them too.
	unsigned arrears;

	bool frozen; // in a dump: blocked, and in a cgroup that is frozen

	uint64_t time_ns; // when the stack was copied, by CLOCK_MONOTONIC; a waiting thread's stack may be an old one

	// With MF_CAUSES. Each length counts from the first sample that met the thing, so the true length is greater.
	enum mf_cause cause;
	const char *awaited; // may be NULL; valid until the handle is closed, and equal texts have one address
	uint64_t wait_ns;    // the thread has not run for so long
	uint64_t turn_ns;    // the thread has entered no context, as an event loop does for each callback; CPython 3.7+
	uint64_t collection_ns; // the thread's garbage collection has been under way

	// In a dump of a running process; 0 where the kernel does not tell. They are read before the dump stops any
	// thread. A stop wakes a waiting thread, which the next dump shows as two or more switches and a new idle time.
	uint64_t cpu_ns;   // used since the thread began
	uint64_t switches; // how often it has been given a CPU
	uint64_t idle_ns;  // it has not run for at least so long
};

// Some of the `gap_reason`s of dropped threads: those for which a profiler's user has a remedy.
#define MF_REASON_BUFFER_FULL "the kernel's buffer was full"
#define MF_REASON_TOO_COSTLY "a stack was too large to be copied at this rate"
#define MF_REASON_NEEDS_UNWINDING "a call was starting, and only unwinding could find its callers"

// Owned by the handle, and valid until its next dump or sample.
struct mf_sample {
	size_t thread_count;
	const struct mf_thread *const *threads; // the main thread first, then by id; before them one that has a signal
	size_t dropped;				// threads that were due, but could not be read at one instant
	size_t stop_count;
	const uint64_t *stop_ns; // how long each stop lasted
	// A thread that is busy in a system call stops only when that returns. The sample stands for the
	// time that we waited for this, too.
	uint64_t kernel_wait_ns;
	const struct mf_thread *const *dropped_threads; // `dropped` of them, each with a `gap_reason`
	size_t running;					// threads seen running or ready to run, whether sampled or not

	// In a dump.
	bool collecting; // a garbage collection is under way
	size_t deadlock_count;
	const struct mf_deadlock *const *deadlocks;
	size_t task_count;
	const struct mf_task_stack *const *tasks;

	enum mf_capture_kind capture;

	// In a dump.
	size_t probable_deadlock_count;
	const struct mf_probable_deadlock *const *probable_deadlocks;
	const char *abort_message; // in a core: the C library's last words; or NULL
};

// While a dump or mf_trace() runs, the program gets spurious SIGCHLDs and must not wait for "any
// child", except in a step before it samples. It should also block SIGTSTP, SIGTTIN and SIGTTOU: suspended, it cannot
// resume a thread.

enum mf_want {
	MF_WANT_LOCALS = 1 << 0,
	MF_WANT_TASKS = 1 << 1,
	MF_WANT_TASK_LOCALS = 1 << 2,
};

// What later dumps include beside the stacks; at first, nothing. With any of these, all running threads are held.
void mf_process_want(struct mf_process *process, unsigned wants);

// In characters. The defaults are for a variable that is itself a str, and for any other string or bytes.
#define MF_DEFAULT_STRING 4096
#define MF_DEFAULT_INNER_STRING 256
#define MF_MAX_STRING 1000000

// Which variables later dumps read. `names` is NULL for all, or ends in NULL and must last as long as the handle. A
// name such as "self.step" leads to an attribute, or to a dictionary's item. `max_string` is 0 for the defaults.
void mf_process_want_values(struct mf_process *process, const char *const *names, size_t max_string);

// Every thread at one instant, or thread `tid` alone if that is not 0.
struct mf_error *mf_process_dump(struct mf_process *process, pid_t tid, const struct mf_sample **ret);

// Deadlocks across processes. A graph copies what it needs from each dump of the handles that use it, so those can be
// closed one by one. They also share the search for the other ends of pipes. Dump them from one thread at a time.

struct mf_wait_graph;

// NULL when memory runs out.
struct mf_wait_graph *mf_wait_graph_create(void);
void mf_wait_graph_free(struct mf_wait_graph *graph);
// For later dumps of a running process; NULL for none. Only a process's latest dump counts.
void mf_process_use_wait_graph(struct mf_process *process, struct mf_wait_graph *graph);
// Looks at the processes once more, and gives the cycles that span several, of which no thread has run since its dump.
// They are valid until the next call, or until the graph is freed. After an error there are none.
struct mf_error *mf_wait_graph_find_deadlocks(struct mf_wait_graph *graph,
					      const struct mf_probable_deadlock *const **ret, size_t *count);

enum mf_mode {
	MF_MODE_CPU,  // running threads; one that has to queue for a CPU is sampled that much less often
	MF_MODE_WALL, // all threads
	MF_MODE_GIL,  // threads that hold a GIL, or are attached to a free-threaded interpreter
};

struct mf_tracer;

// Calls `step` until it returns false, on a tracing thread that has every signal blocked. That thread
// may be replaced between calls, since ending it is the only way to withdraw a stop that never came.
// So `step` should wait first, then sample, then return promptly.
struct mf_error *mf_trace(bool (*step)(struct mf_tracer *tracer, void *arg), void *arg);

// Samples give up waiting for threads this long from now, and leave out those that remain.
void mf_tracer_limit(struct mf_tracer *tracer, uint64_t nanoseconds);

// Each thread at an instant of its own. Call it from a step. Fails with MF_GONE once the target has ended.
struct mf_error *mf_process_sample(struct mf_process *process, struct mf_tracer *tracer, enum mf_mode mode,
				   const struct mf_sample **ret);

// For the waits that a sample in MF_MODE_CPU or MF_MODE_GIL leaves out. Lists every thread that the last sample knew
// of, and stops none: a waiting thread has its stack, and a running thread has no frames. Call it from a step, once you
// are done with that sample.
struct mf_error *mf_process_survey(struct mf_process *process, const struct mf_sample **ret);

// The frames of a suspended task or a parked greenlet, and after them those of the tasks that wait for it.
struct mf_await_chain {
	size_t depth;
	const mf_site *sites;	// innermost first
	size_t count;		// of tasks that have this chain
	const char *gap_reason; // NULL if there is no gap
};

// Owned by the handle, and valid until its next look at tasks.
struct mf_task_look {
	size_t chain_count;
	const struct mf_await_chain *const *chains;
	size_t dropped; // chains that changed too fast to be read
};

// For a profile, after a sample: looks at all asyncio tasks and greenlets, and stops no thread. A task that waits for
// other tasks is only in their chains. This takes time in proportion to the number of tasks, so call it less often when
// it is slow. The first look searches the whole heap, if the target uses greenlets.
struct mf_error *mf_process_look_at_tasks(struct mf_process *process, const struct mf_task_look **ret);

// An editor chooses variables, cuts strings and hides secrets, as a best effort. It works on text alone, so it needs no
// handle, and also serves dumps that were saved. Use it from one thread at a time, and for one dump. When memory runs
// out its functions give NULL or false, and may be called again.

struct mf_editor;

#define MF_REDACTED "<redacted>"

enum mf_text_kind {
	MF_TEXT_PLAIN,	  // such as a thread's name, or a path
	MF_TEXT_SOURCE,	  // a line of code
	MF_TEXT_ARGUMENT, // a word of a command line; its label is the word before
	MF_TEXT_VALUE,	  // a variable's; its label is the variable's name
};

// `names` is as for mf_process_want_values. With a `max_string` of 0 no string is cut.
struct mf_editor *mf_editor_create(const char *const *names, size_t max_string, bool redacts);
void mf_editor_free(struct mf_editor *editor);
// These learn secrets, so that they are hidden under other names too. Study all of a dump before you edit any of it.
// `label` may be NULL. Lists are known by their addresses, so they must not change while the editor is in use.
bool mf_editor_study_text(struct mf_editor *editor, enum mf_text_kind kind, const char *label, const char *text);
bool mf_editor_study_variables(struct mf_editor *editor, const struct mf_variable *list);
// The results belong to the editor, and equal ones have equal addresses. An empty list is NULL.
const char *mf_editor_text(struct mf_editor *editor, enum mf_text_kind kind, const char *label, const char *text);
bool mf_editor_variables(struct mf_editor *editor, const struct mf_variable *list, const struct mf_variable **ret);

// Hosts. A debugger has the target stopped already, and reads it for us.

// Unlike the other structures, the caller allocates this one and the next two. They will not change.
struct mf_host {
	pid_t pid;
	bool is_local;		    // /proc/PID is that process's
	uint64_t entry_point, vdso; // AT_ENTRY and AT_SYSINFO_EHDR; 0 if not known
	void *arg;		    // for the functions
	// Gives MF_HOST_OK if it has filled all of `buffer`.
	int (*read)(void *arg, uint64_t address, void *buffer, size_t size);
	// Lines as in /proc/PID/maps, in any order; devices and inodes are ignored. A file's rights may be "????": they
	// are then those of another line with the same start, or come from the file. Valid until the next call; NULL on
	// failure.
	const char *(*list_mappings)(void *arg);
	// Where a copy of the target's file may be on this machine, for attempts from 0 on; NULL after the last.
	// A copy is used only if it matches the target's memory. Valid until the next call.
	const char *(*find_file)(void *arg, const char *path, unsigned attempt);
};

#define MF_HOST_OK 0x4f4b

struct mf_host_registers {
#ifdef __aarch64__
	uint64_t value[33]; // x0 to x30, sp and pc
	uint64_t known;
#else
	uint64_t value[17]; // numbered as in DWARF, then the pc
	uint32_t known;	    // a bit for each
#endif
	uint64_t thread_pointer;
};

struct mf_host_thread {
	pid_t tid;
	struct mf_host_registers registers; // of its innermost frame
	int64_t syscall;		    // orig_rax; -1 if not known, as always on aarch64
};

struct mf_host_frame {
	mf_site site;
	enum mf_frame_kind kind;
	bool hidden; // by the filter
	uint64_t sp; // of the machine frame that this is, or that runs it; 0 if that is not known
	uint64_t pc; // of a machine frame
	// Set for a machine frame whose caller was found without any guess. Its stack pointer is this frame's CFA.
	const struct mf_host_registers *caller;
	uint64_t python_frame; // for mf_host_locals; 0 if there is none
};

// Valid until the handle's next walk.
struct mf_host_stack {
	size_t depth;
	const struct mf_host_frame *const *frames; // innermost first
	bool is_coroutine; // what a debugger finds beyond the last frame was left by other coroutines
};

// Such a handle cannot be sampled, and is dumped with mf_host_dump.
struct mf_error *mf_host_open(const struct mf_host *host, struct mf_process **ret);
struct mf_error *mf_host_open_with_flags(const struct mf_host *host, unsigned flags, struct mf_process **ret);
// Call it when the target has run or was changed, before the next walk.
struct mf_error *mf_host_refresh(struct mf_process *process);
// False if the address was in a file's code at the last refresh.
bool mf_host_may_be_generated(const struct mf_process *process, uint64_t address);
// `registers` are those of the thread's innermost frame.
struct mf_error *mf_host_walk(struct mf_process *process, pid_t tid, const struct mf_host_registers *registers,
			      const struct mf_host_stack **ret);
// Valid until the next call. NULL if the frame has none, or they cannot be read.
const struct mf_variable *mf_host_locals(struct mf_process *process, uint64_t python_frame, bool arguments_only);
// Valid until the handle's next walk or dump.
struct mf_error *mf_host_dump(struct mf_process *process, const struct mf_host_thread *threads, size_t count,
			      const struct mf_sample **ret);
// The object at this address, written as a variable's value is. NULL if it is no live object, or the runtime's values
// cannot be read. Valid until the next call that gives values.
const char *mf_host_value(struct mf_process *process, uint64_t object);
// In place of mf_host_refresh, if only values will be read. It calls none of the host's functions.
void mf_host_forget_values(struct mf_process *process);
// Whether a C structure with this tag and this first member is the start of an object. Either may be "".
bool mf_host_is_object_header(const char *tag, const char *first_member);

// A path is a series of attributes and constant subscripts, such as ".rows[-1]['id']". It is followed by reading
// memory alone; a step that would run the target's code is an error. `*ret` is valid as mf_host_value's result is.
#define MF_MAX_EXPRESSION 1024
// For a name and a path. Success with *ret == NULL means that the expression begins with no name that the frame sees.
struct mf_error *mf_host_evaluate(struct mf_process *process, uint64_t python_frame, const char *expression,
				  const char **ret);
// For an expression whose first `path_start` bytes the host has evaluated to `object`.
struct mf_error *mf_host_follow(struct mf_process *process, uint64_t object, const char *expression, size_t path_start,
				const char **ret);
// The first offset, from `from` on, at which the rest of the expression is a path. At its end, the path is empty.
size_t mf_host_find_path(const char *expression, size_t from);

// Python breakpoints and steps. We never write the target's memory: a control lists the traps that the debugger is to
// set, and is told of each that is met. Any function that takes a control that is not const may change that list. A
// control outlasts handles and processes. Its `process` is a host's handle, or NULL where a comment allows that.

struct mf_control;

enum mf_trap_kind {
	MF_TRAP_ACCESS, // a hardware watchpoint on reads and writes
	MF_TRAP_WRITE,
	MF_TRAP_CODE,	// a breakpoint
	MF_TRAP_SYMBOL, // a breakpoint on a function that may not be loaded yet
};

struct mf_trap {
	enum mf_trap_kind kind;
	uint64_t address;
	size_t size;
	const char *symbol;
};

struct mf_place {
	const char *function, *file;
	int line;
	unsigned registers; // that it needs
	bool is_watched;    // false if too few are left
};

// Valid until the control next changes.
struct mf_breakpoint {
	int number;
	bool is_catch;
	const char *request;
	uint64_t hits;
	size_t place_count; // 0 while no such code is loaded
	const struct mf_place *const *places;
};

enum mf_step_kind { MF_STEP_INTO, MF_STEP_OVER, MF_STEP_OUT };

enum mf_stop_kind {
	MF_STOP_NONE,	// the program is to go on
	MF_STOP_PYTHON, // in `python_frame`
	MF_STOP_NATIVE, // in the user's native code
	MF_STOP_OTHER,	// `text` says why
};

// The debugger's own command that gets a step going. If any but the first ends outside the user's code, begin the step
// again.
enum mf_resumption { MF_RESUME_CONTINUE, MF_RESUME_STEP, MF_RESUME_NEXT, MF_RESUME_FINISH };

// Valid until the control next changes. Any stop ends a step.
struct mf_control_stop {
	enum mf_stop_kind kind;
	enum mf_resumption resumption; // only at the beginning of a step
	int breakpoint;		       // 0 for none
	uint64_t python_frame;
	int line;	  // if not 0, the frame is on this line, though it has recorded another
	const char *text; // may be NULL; for a catchpoint, the exception
};

// NULL when memory runs out.
struct mf_control *mf_control_create(void);
void mf_control_free(struct mf_control *control);
// Call it with a refreshed handle, or NULL, before each of the user's commands. `registers` is how many hardware
// watchpoints we may have. An error says why the process cannot be stopped on Python's lines.
struct mf_error *mf_control_update(struct mf_control *control, struct mf_process *process, unsigned registers,
				   size_t threads);
// When the process has ended or called exec. Breakpoints become pending.
void mf_control_forget_process(struct mf_control *control);
// The request is FILE:LINE, FUNCTION or FILE:FUNCTION, or the class to catch. `process` may be NULL.
struct mf_error *mf_control_add(struct mf_control *control, struct mf_process *process, const char *request,
				bool is_catch, const struct mf_breakpoint **ret);
// False if there is no such breakpoint.
bool mf_control_delete(struct mf_control *control, int number);
// These two give NULL past the last.
const struct mf_breakpoint *mf_control_breakpoint(const struct mf_control *control, size_t index);
const struct mf_trap *mf_control_trap(const struct mf_control *control, size_t index);
// `selected` is an index into the thread's stack, as mf_host_walk gives it. The step may be over at once.
struct mf_error *mf_control_begin_step(struct mf_control *control, struct mf_process *process,
				       const struct mf_host_thread *thread, enum mf_step_kind kind, size_t selected,
				       const struct mf_control_stop **ret);
// When the program has stopped for any other reason.
void mf_control_end_step(struct mf_control *control);
// `thread` has met the trap. Other threads may be running, and the handle need not be refreshed.
struct mf_error *mf_control_hit(struct mf_control *control, struct mf_process *process, const struct mf_trap *trap,
				const struct mf_host_thread *thread, const struct mf_control_stop **ret);
// As mf_process_next_notice.
const char *mf_control_next_notice(struct mf_control *control);
// Whether the address is in native code that is not the interpreter's, the system's or a binding library's. Several
// inlined functions may share it: `function` and `file` name one of them, and if they are NULL any one will do.
bool mf_host_is_users_code(struct mf_process *process, uint64_t pc, const char *function, const char *file);
// For a host that can search its target's memory far faster than it can read it, as a remote one can. `search` gives
// the first address in a range at which the bytes of `word` are, or 0.
void mf_host_set_search(struct mf_process *process,
			uint64_t (*search)(void *arg, uint64_t address, size_t size, uint64_t word));
// False if the system would not keep a hardware watchpoint, though the debugger may be able to set one. That shows only
// for a local thread that the calling thread has stopped.
bool mf_host_may_watch(const struct mf_process *process, pid_t tid);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif

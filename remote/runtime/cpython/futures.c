// A future that ends calls its callbacks. A task that awaits the future is among those, and gather, wait and the like
// add a callback that ends a future of their own. So the way from a task to its awaiters leads along callbacks, in
// every version and under every event loop.
#include "runtime/cpython/futures.h"

#include "runtime/cpython/tables.h"

#define MAX_NESTING 16	      // of futures, as in shield(gather(gather(...)))
#define MAX_CALLBACKS 2000000 // in one walk
#define MAX_CLOSURE_SIZE 32   // asyncio's own are far smaller
#define DEQUE_BLOCK_LENGTH 64

enum { STATE_PENDING = 0 };
enum { AWAITED_BEFORE_CORO = 8 }; // in a task
// Counted from the end of the object header.
enum { FUTURE_LOOP = 0, FUTURE_FIRST_CALLBACK = 8, FUTURE_MORE_CALLBACKS = 24 };
enum { METHOD_FUNCTION = 0, METHOD_SELF = 8, BUILTIN_SELF = 8, WAKEUP_WRAPPER_TASK = 0 };
enum { PARTIAL_FUNCTION = 0, PARTIAL_ARGUMENTS = 8 };
enum { FUNCTION_CODE_TO_3_9 = 0, FUNCTION_CLOSURE_TO_3_9 = 32, FUNCTION_CODE = 32, FUNCTION_CLOSURE = 56 };
enum { DEQUE_LEFT_BLOCK = 8, DEQUE_LEFT_INDEX = 24 };
enum { DEQUE_BLOCK_ITEMS = 8 }; // from the start of a block

// Where a callback keeps what it will act on, and what that is.
enum place { IN_CLOSURE, IN_SELF, FIRST_ARGUMENT };
enum object { A_FUTURE, A_QUEUE, A_GROUPS_FUTURE };

static const struct relay {
	const char *function;
	enum place place;
	enum object object;
	const char *variable;
	const char *through;
} relays[] = {
	{ "_done_callback", IN_CLOSURE, A_FUTURE, "outer", "gather" },
	{ "_on_task_done", IN_SELF, A_GROUPS_FUTURE, "_on_completed_fut", "TaskGroup" },
	{ "_inner_done_callback", IN_CLOSURE, A_FUTURE, "outer", "shield" },
	{ "_on_completion", IN_CLOSURE, A_FUTURE, "waiter", "wait" },
	{ "_on_completion", IN_CLOSURE, A_QUEUE, "done", "as_completed" }, // to 3.12
	{ "_handle_completion", IN_SELF, A_QUEUE, "_done", "as_completed" },
	{ "_release_waiter", FIRST_ARGUMENT, A_FUTURE, NULL, "wait_for" },
};

// Any of the three may be 0.
struct callback {
	uint64_t function, self, first_argument;
};

// A future on the way from a task to its awaiters.
struct hop {
	uint64_t future;
	const char *through;
	const struct hop *previous; // NULL for the task itself
};

static bool is_in_c(struct mf_objects objects, uint64_t future)
{
	const struct mf_type_note *note = mf_note_on(objects, future);
	return note->kind == MF_KIND_TASK || strcmp(note->name, "_asyncio.Future") == 0 ||
	       mf_heap_is_instance(objects.heap, future, "_asyncio.Future");
}

bool mf_future_is_pending(struct mf_objects objects, uint64_t future)
{
	struct mf_heap heap = objects.heap;
	enum mf_kind kind = mf_kind_of(objects, future);
	if (kind == MF_KIND_INVALID || kind == MF_KIND_NONE)
		return false;
	if (is_in_c(objects, future))
		return (uint32_t)mf_heap_field(heap, future, heap.layout->task.state) == STATE_PENDING;
	uint64_t state = mf_heap_attribute(heap, future, "_state"); // a pending future uses its class's value
	return !state || mf_heap_string_is(heap, state, "PENDING");
}

bool mf_read_pending_task(struct mf_objects objects, uint64_t task, struct mf_task_fields *ret)
{
	struct mf_heap heap = objects.heap;
	uint32_t coro = heap.layout->task.coro;
	if (!mf_future_is_pending(objects, task))
		return false;
	bool has_fields = mf_kind_of(objects, task) == MF_KIND_TASK;
	// A task that was freed keeps its type until that memory is used again, and may by then look pending.
	if (has_fields && mf_kind_of(objects, mf_heap_field(heap, task, FUTURE_LOOP)) != MF_KIND_OTHER)
		return false;
	if (has_fields)
		*ret = (struct mf_task_fields){ .coroutine = mf_heap_field(heap, task, coro),
						.name = mf_heap_field(heap, task, coro + MF_WORD),
						.awaited = mf_heap_field(heap, task, coro - AWAITED_BEFORE_CORO) };
	else
		*ret = (struct mf_task_fields){ .coroutine = mf_heap_attribute(heap, task, "_coro"),
						.name = mf_heap_attribute(heap, task, "_name"),
						.awaited = mf_heap_attribute(heap, task, "_fut_waiter") };
	return mf_kind_of(objects, ret->coroutine) != MF_KIND_INVALID;
}

static uint64_t first_of_tuple(struct mf_objects objects, uint64_t tuple)
{
	return mf_kind_of(objects, tuple) == MF_KIND_TUPLE && mf_heap_field(objects.heap, tuple, MF_OB_SIZE) ?
		       mf_heap_tuple_item(objects.heap, tuple, 0) :
		       0;
}

static struct callback read_callback(struct mf_objects objects, uint64_t callable)
{
	struct mf_heap heap = objects.heap;
	const char *type = mf_note_on(objects, callable)->name;
	if (strcmp(type, "builtin_function_or_method") == 0)
		return (struct callback){ .self = mf_heap_field(heap, callable, BUILTIN_SELF) };
	if (strcmp(type, "TaskWakeupMethWrapper") == 0) // to 3.9
		return (struct callback){ .self = mf_heap_field(heap, callable, WAKEUP_WRAPPER_TASK) };
	if (strcmp(type, "method") == 0)
		return (struct callback){ .function = mf_heap_field(heap, callable, METHOD_FUNCTION),
					  .self = mf_heap_field(heap, callable, METHOD_SELF) };
	if (strcmp(type, "functools.partial") == 0)
		return (struct callback){ .function = mf_heap_field(heap, callable, PARTIAL_FUNCTION),
					  .first_argument = first_of_tuple(
						  objects, mf_heap_field(heap, callable, PARTIAL_ARGUMENTS)) };
	return (struct callback){ .function = callable };
}

static uint64_t code_of(struct mf_heap heap, uint64_t function)
{
	return mf_heap_field(heap, function,
			     heap.layout->version <= MF_PYTHON(3, 9) ? FUNCTION_CODE_TO_3_9 : FUNCTION_CODE);
}

// Without what encloses the function. NULL unless it is one of asyncio's own.
static const char *name_in_asyncio(struct mf_task_walk *walk, uint64_t function)
{
	struct mf_code *code;
	if (mf_kind_of(walk->objects, function) != MF_KIND_FUNCTION ||
	    mf_codes_get(&walk->python->codes, walk->inspection->memory, code_of(walk->objects.heap, function),
			 &code) != MF_CODE_OK ||
	    !(strstr(code->file, "asyncio/tasks.py") || strstr(code->file, "asyncio/taskgroups.py")))
		return NULL;
	const char *dot = strrchr(code->function, '.');
	return dot ? dot + 1 : code->function;
}

static uint64_t free_variable(struct mf_heap heap, uint64_t function, const char *name)
{
	const struct mf_cpython_layout *layout = heap.layout;
	uint64_t closure = mf_heap_field(
		heap, function, layout->version <= MF_PYTHON(3, 9) ? FUNCTION_CLOSURE_TO_3_9 : FUNCTION_CLOSURE);
	uint64_t count = mf_heap_field(heap, closure, MF_OB_SIZE);
	// To 3.10 the names have a tuple of their own, after that of the locals. Later they end the one tuple of names.
	uint64_t names =
		mf_heap_word(heap, code_of(heap, function) + layout->code.names + (layout->code.kinds ? 0 : MF_WORD));
	uint64_t first = mf_heap_field(heap, names, MF_OB_SIZE) - count;
	for (uint64_t i = 0; i < MF_MIN(count, MAX_CLOSURE_SIZE); i++)
		if (mf_heap_string_is(heap, mf_heap_tuple_item(heap, names, first + i), name))
			return mf_heap_field(heap, mf_heap_tuple_item(heap, closure, i), MF_CELL_CONTENTS);
	return 0;
}

// The future of the task that has waited longest for an item.
static uint64_t first_getter(struct mf_objects objects, uint64_t queue)
{
	struct mf_heap heap = objects.heap;
	uint64_t getters = mf_heap_attribute(heap, queue, "_getters");
	uint64_t index = mf_heap_field(heap, getters, DEQUE_LEFT_INDEX);
	if (strcmp(mf_note_on(objects, getters)->name, "collections.deque") != 0 ||
	    !mf_heap_field(heap, getters, MF_OB_SIZE) || index >= DEQUE_BLOCK_LENGTH)
		return 0;
	return mf_heap_word(heap, mf_heap_field(heap, getters, DEQUE_LEFT_BLOCK) + DEQUE_BLOCK_ITEMS + index * MF_WORD);
}

static void add_awaiter(struct mf_task_walk *walk, struct mf_awaiter awaiter)
{
	size_t count = walk->awaiters.count;
	if (awaiter.task && !(count && walk->awaiters.items[count - 1].task == awaiter.task))
		(void)mf_vec_push(&walk->awaiters, awaiter);
}

static bool leads_nowhere_new(const struct hop *hop, uint64_t future)
{
	for (unsigned nesting = 0; hop; hop = hop->previous)
		if (hop->future == future || ++nesting > MAX_NESTING)
			return true;
	return false;
}

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it
static void follow_future(struct mf_task_walk *walk, struct hop hop);

static void follow_relay(struct mf_task_walk *walk, const struct relay *relay, struct callback callback,
			 const struct hop *from)
{
	struct mf_heap heap = walk->objects.heap;
	uint64_t object = relay->place == IN_CLOSURE ? free_variable(heap, callback.function, relay->variable) :
			  relay->place == IN_SELF    ? mf_heap_attribute(heap, callback.self, relay->variable) :
						       callback.first_argument;
	uint64_t future = relay->object == A_QUEUE ? first_getter(walk->objects, object) : object;
	if (leads_nowhere_new(from, future))
		return;
	if (mf_future_is_pending(walk->objects, future))
		follow_future(walk, (struct hop){ future, relay->through, from });
	else if (relay->object == A_GROUPS_FUTURE && !from->previous)
		add_awaiter(walk, (struct mf_awaiter){ mf_heap_attribute(heap, callback.self, "_parent_task"),
						       relay->through, .is_waiting = false });
}

static void follow_callback(struct mf_task_walk *walk, uint64_t callable, struct hop hop)
{
	if (++walk->callbacks_read == MAX_CALLBACKS)
		mf_notice(walk->inspection->notices,
			  "asyncio's futures have too many callbacks, so some tasks lack their awaiters");
	if (walk->callbacks_read >= MAX_CALLBACKS)
		return;
	struct callback callback = read_callback(walk->objects, callable);
	const char *name = name_in_asyncio(walk, callback.function);
	struct mf_task_fields task;
	if (name ? strcmp(name, "__wakeup") == 0 : mf_kind_of(walk->objects, callback.self) == MF_KIND_TASK) {
		if (mf_read_pending_task(walk->objects, callback.self, &task) && task.awaited == hop.future)
			add_awaiter(walk, (struct mf_awaiter){ callback.self, hop.through, .is_waiting = true });
		return;
	}
	MF_EACH_IN(relay, relays)
		if (name && strcmp(name, relay->function) == 0)
			follow_relay(walk, relay, callback, &hop);
}

static void follow_future(struct mf_task_walk *walk, struct hop hop)
{
	struct mf_heap heap = walk->objects.heap;
	bool has_fields = is_in_c(walk->objects, hop.future);
	uint64_t first = has_fields ? mf_heap_field(heap, hop.future, FUTURE_FIRST_CALLBACK) : 0;
	if (first)
		follow_callback(walk, first, hop);
	uint64_t list = has_fields ? mf_heap_field(heap, hop.future, FUTURE_MORE_CALLBACKS) :
				     mf_heap_attribute(heap, hop.future, "_callbacks");
	if (!list || mf_kind_of(walk->objects, list) != MF_KIND_LIST)
		return;
	uint64_t items = mf_heap_field(heap, list, MF_LIST_ITEMS);
	uint64_t count = mf_heap_field(heap, list, MF_OB_SIZE);
	for (uint64_t i = 0; i < count && walk->callbacks_read < MAX_CALLBACKS; i++) {
		uint64_t callable = first_of_tuple(walk->objects, mf_heap_word(heap, items + i * MF_WORD));
		if (!callable)
			return;
		follow_callback(walk, callable, hop);
	}
}
// NOLINTEND(misc-no-recursion)

void mf_find_awaiters(struct mf_task_walk *walk, uint64_t task)
{
	walk->awaiters.count = 0;
	follow_future(walk, (struct hop){ task, "await", NULL });
}

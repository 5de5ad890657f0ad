#include "runtime/cpython/expressions.h"

#include "runtime/cpython/locals.h"
#include "runtime/cpython/members.h"

// These bound the search of one frame.
#define MAX_STEPS 128
#define MAX_DEPTH 4
#define MAX_NAMES 256
#define MAX_ITEMS 256

// Counted from the end of the object header.
enum { TEXT_FILE_BUFFER = 16, OLD_INSTANCE_CLASS = 0, OLD_INSTANCE_DICT = 8, OLD_CLASS_DICT = 8 };

// One part of an expression. With neither kind of name, it is a subscript.
struct step {
	const struct step *before; // NULL for a variable
	uint64_t name, index;
	const char *slot_name;
	uint64_t value;
};

// Breadth first: `steps` is the queue.
struct search {
	struct mf_objects objects;
	struct mf_pool *texts;
	uint64_t wanted;
	uint64_t names[MAX_NAMES]; // interned, and so compared by address
	size_t name_count;
	struct step steps[MAX_STEPS];
	size_t step_count;
	const struct step *current;
	struct step found, found_unused; // `value` is 0 until then
};

bool mf_is_old_style(struct mf_heap heap, uint64_t object, const char *type_name)
{
	return heap.layout->version == MF_PYTHON(2, 7) &&
	       mf_heap_type_is_named(heap, mf_heap_type_of(heap, object), type_name);
}

void mf_each_own_attribute(struct mf_heap heap, uint64_t object, bool (*visit)(struct mf_dict_entry entry, void *arg),
			   void *arg)
{
	if (mf_is_old_style(heap, object, "instance"))
		mf_heap_each_entry(heap, mf_heap_field(heap, object, OLD_INSTANCE_DICT), visit, arg);
	else
		mf_heap_each_attribute(heap, object, visit, arg);
}

// False once the search is over.
static bool offer(struct search *search, struct step step, bool is_used)
{
	step.before = search->current;
	if (search->found.value)
		return false;
	if (step.value == search->wanted && is_used)
		search->found = step;
	else if (step.value == search->wanted && !search->found_unused.value)
		search->found_unused = step;
	else if (step.value && is_used && search->step_count < MAX_STEPS)
		search->steps[search->step_count++] = step;
	return !search->found.value;
}

static bool offer_local(struct mf_dict_entry entry, void *search)
{
	return offer(search, (struct step){ .name = entry.key, .value = entry.value }, true);
}

static bool offer_entry(struct mf_dict_entry entry, void *arg)
{
	struct search *search = arg;
	bool is_used = false;
	for (size_t i = 0; i < search->name_count; i++)
		is_used |= search->names[i] == entry.key;
	return offer(search, (struct step){ .name = entry.key, .value = entry.value }, is_used);
}

static bool offer_slot(const char *name, uint64_t value, void *arg)
{
	struct search *search = arg;
	const char *kept = mf_pool_string(search->texts, name);
	return kept && offer(search, (struct step){ .slot_name = kept, .value = value }, true);
}

static void offer_attributes(struct search *search, uint64_t object, bool is_class)
{
	struct mf_heap heap = search->objects.heap;
	if (!is_class) {
		mf_each_own_attribute(heap, object, offer_entry, search);
		mf_heap_each_slot(heap, object, offer_slot, search);
	}
	uint64_t old_class =
		mf_is_old_style(heap, object, "instance") ? mf_heap_field(heap, object, OLD_INSTANCE_CLASS) : object;
	if (mf_is_old_style(heap, old_class, "classobj"))
		mf_heap_each_entry(heap, mf_heap_field(heap, old_class, OLD_CLASS_DICT), offer_entry, search);
	uint64_t type = is_class ? object : mf_heap_type_of(heap, object);
	for (int bases = 0; bases < MF_MAX_BASES && !search->found.value &&
			    mf_heap_field(heap, type, MF_TP_FLAGS) & MF_TPFLAGS_HEAPTYPE;
	     bases++, type = mf_heap_field(heap, type, MF_TP_BASE))
		mf_heap_each_entry(heap, mf_heap_field(heap, type, MF_TP_DICT), offer_entry, search);
}

// Items are not followed further: that would fetch a page for each.
static void offer_items(struct search *search, uint64_t sequence, uint64_t items)
{
	struct mf_heap heap = search->objects.heap;
	uint64_t count = mf_heap_field(heap, sequence, MF_OB_SIZE);
	for (uint64_t i = 0; i < MF_MIN(count, MAX_ITEMS); i++)
		if (mf_heap_word(heap, items + i * MF_WORD) == search->wanted)
			offer(search, (struct step){ .index = i, .value = search->wanted }, true);
}

static bool is_text_file_of(struct mf_heap heap, uint64_t file, uint64_t buffer)
{
	return mf_heap_field(heap, file, TEXT_FILE_BUFFER) == buffer &&
	       mf_heap_is_instance(heap, file, "_io.TextIOWrapper");
}

static void expand(struct search *search, const struct step *step)
{
	struct mf_heap heap = search->objects.heap;
	uint64_t object = step->value;
	enum mf_kind kind = mf_kind_of(search->objects, object);
	search->current = step;
	if (is_text_file_of(heap, object, search->wanted) || mf_unwrap_semlock(heap, object) == search->wanted)
		search->found = *step;
	else if (kind == MF_KIND_LIST)
		offer_items(search, object, mf_heap_field(heap, object, MF_LIST_ITEMS));
	else if (kind == MF_KIND_TUPLE)
		offer_items(search, object, object + heap.layout->tuple.items);
	else if (kind != MF_KIND_INVALID)
		offer_attributes(search, object, kind == MF_KIND_TYPE);
}

// Outermost last. Gives how many there are.
static size_t list_steps(const struct step *last, const struct step *ret[MAX_DEPTH])
{
	size_t count = 0;
	for (; last && count < MAX_DEPTH; last = last->before)
		ret[count++] = last;
	return count;
}

static const char *spell(struct mf_heap heap, const struct step *last, struct mf_pool *texts)
{
	const struct step *steps[MAX_DEPTH];
	const char *text = "";
	for (size_t i = list_steps(last, steps); text && i-- > 0;) {
		const struct step *step = steps[i];
		char *key = step->name ? mf_heap_read_string(heap, step->name) : NULL;
		const char *name = step->name ? key : step->slot_name;
		if (name)
			text = mf_pool_format(texts, "%s%s%s", text, step->before ? "." : "", name);
		else
			text = step->name ? NULL : mf_pool_format(texts, "%s[%u]", text, (unsigned)step->index);
		free(key);
	}
	return text;
}

const char *mf_find_expression(struct mf_objects objects, const struct mf_dumped_frame *frame, uint64_t object,
			       struct mf_pool *texts)
{
	struct mf_heap heap = objects.heap;
	struct search search = { .objects = objects, .texts = texts, .wanted = object };
	uint64_t names = mf_code_names(heap, frame->code);
	uint64_t count = mf_heap_field(heap, names, MF_OB_SIZE);
	for (; search.name_count < MF_MIN(count, MAX_NAMES); search.name_count++)
		search.names[search.name_count] = mf_heap_tuple_item(heap, names, search.name_count);
	mf_each_fast_local(objects, frame->address, offer_local, &search);
	if (!search.found.value)
		mf_heap_each_entry(heap, mf_frame_globals(heap, frame->address), offer_entry, &search);
	const struct step *path[MAX_DEPTH];
	for (size_t i = 0; i < search.step_count && !search.found.value; i++)
		if (list_steps(&search.steps[i], path) < MAX_DEPTH)
			expand(&search, &search.steps[i]);
	const struct step *best = search.found.value ? &search.found : &search.found_unused;
	return best->value ? spell(heap, best, texts) : NULL;
}

const char *mf_find_standard_stream(struct mf_heap heap, uint64_t interp, uint64_t object)
{
	static const char *const streams[] = { "sys.stdout", "sys.stderr", "sys.stdin" };
	uint64_t sys = mf_heap_module(heap, interp, "sys");
	MF_EACH_IN(stream, streams)
		if (is_text_file_of(heap, mf_heap_attribute(heap, sys, *stream + strlen("sys.")), object))
			return *stream;
	return NULL;
}

#include "runtime/cpython/locals.h"

#include "runtime/cpython/repr.h"

#define MAX_VARIABLES 256

enum { CO_OPTIMIZED = 1, CO_VARARGS = 4, CO_VARKEYWORDS = 8 };
enum { FAST_CELL_OR_FREE = 0xc0 };
// To 3.10, from co_varnames. The frame has the cells before the free variables.
enum { CO_FREEVARS = 8, CO_CELLVARS = 16 };

struct reading {
	struct mf_objects objects;
	size_t count;
	struct {
		uint64_t name, value;
	} variables[MAX_VARIABLES];
};

static uint64_t open_cell(const struct reading *reading, uint64_t value)
{
	return mf_kind_of(reading->objects, value) == MF_KIND_CELL ?
		       mf_heap_field(reading->objects.heap, value, MF_CELL_CONTENTS) :
		       value;
}

// A name can come twice, and its first value wins. An argument that is also a cell has moved to the cell, under the
// same interned name. A comprehension's variable hides the module's variable.
static void add(struct reading *reading, uint64_t name, uint64_t value)
{
	size_t index = 0;
	while (index < reading->count && reading->variables[index].name != name)
		index++;
	if (index == MAX_VARIABLES || (index < reading->count && reading->variables[index].value))
		return;
	reading->variables[index].name = name;
	reading->variables[index].value = value;
	reading->count += index == reading->count;
}

// `kinds` is the address of a byte for each slot that tells whether the slot is a cell; if `kinds` is 0, `are_cells`
// tells. Gives the next slot.
static uint64_t add_slots(struct reading *reading, uint64_t names, uint64_t slots, uint64_t kinds, bool are_cells)
{
	struct mf_heap heap = reading->objects.heap;
	uint64_t count = mf_heap_field(heap, names, MF_OB_SIZE);
	for (uint64_t i = 0; i < MF_MIN(count, MAX_VARIABLES); i++) {
		uint64_t value = mf_untag(mf_heap_word(heap, slots + i * MF_WORD));
		uint8_t kind = 0;
		bool is_cell = kinds ? mf_snapshot_read(heap.memory, kinds + i, &kind, sizeof kind) &&
					       kind & FAST_CELL_OR_FREE :
				       are_cells;
		add(reading, mf_heap_tuple_item(heap, names, i), is_cell ? open_cell(reading, value) : value);
	}
	return slots + count * MF_WORD;
}

static void add_fast_locals(struct reading *reading, uint64_t frame, uint64_t code)
{
	struct mf_heap heap = reading->objects.heap;
	const struct mf_cpython_layout *layout = heap.layout;
	uint64_t names = code + layout->code.names;
	uint64_t kinds = layout->code.kinds ? mf_heap_word(heap, code + layout->code.kinds) + layout->bytes.data : 0;
	uint64_t slots = add_slots(reading, mf_heap_word(heap, names), frame + layout->frame.locals, kinds, false);
	if (kinds)
		return;
	slots = add_slots(reading, mf_heap_word(heap, names + CO_CELLVARS), slots, 0, true);
	add_slots(reading, mf_heap_word(heap, names + CO_FREEVARS), slots, 0, true);
}

void mf_each_fast_local(struct mf_objects objects, uint64_t frame, bool (*visit)(struct mf_dict_entry entry, void *arg),
			void *arg)
{
	struct reading reading = { .objects = objects };
	add_fast_locals(&reading, frame, mf_untag(mf_heap_word(objects.heap, frame + objects.heap.layout->frame.code)));
	for (size_t i = 0; i < reading.count; i++) {
		struct mf_dict_entry entry = { .key = reading.variables[i].name, .value = reading.variables[i].value };
		if (entry.value && !visit(entry, arg))
			return;
	}
}

// Of the names in a module or a class, only those of data say anything about this moment.
static bool add_if_data(struct mf_dict_entry entry, void *arg)
{
	struct reading *reading = arg;
	struct mf_heap heap = reading->objects.heap;
	const struct mf_type_note *type = mf_note_on(reading->objects, entry.value);
	struct mf_text name;
	if (type->kind != MF_KIND_MODULE && type->kind != MF_KIND_TYPE && strcmp(type->name, "function") != 0 &&
	    strcmp(type->name, "builtin_function_or_method") != 0 && mf_heap_locate_string(heap, entry.key, &name) &&
	    !mf_snapshot_equals(heap.memory, name.address, "__", 2))
		add(reading, entry.key, entry.value);
	return reading->count < MAX_VARIABLES;
}

static size_t count_arguments(struct mf_heap heap, uint64_t code, uint32_t flags)
{
	const struct mf_cpython_layout *layout = heap.layout;
	size_t count = (uint32_t)mf_heap_word(heap, code + layout->code.argcount);
	count += layout->code.kwonlyargcount ? (uint32_t)mf_heap_word(heap, code + layout->code.kwonlyargcount) : 0;
	return count + !!(flags & CO_VARARGS) + !!(flags & CO_VARKEYWORDS);
}

// Thousands of frames may refer to one event loop. Objects are aligned, which leaves a bit of the key for `as_name`.
static const char *spell(struct mf_objects objects, struct mf_inspection *inspection, uint64_t object, bool as_name)
{
	const char *known = mf_map_get(&inspection->spellings, object | as_name);
	if (known)
		return known;
	struct mf_spelling text;
	text.length = 0;
	if (!as_name || !mf_spell_name(objects.heap, object, &text))
		mf_repr(objects, object, &text);
	known = mf_pool_string(inspection->texts, text.text);
	if (known)
		mf_map_put(&inspection->spellings, object | as_name, (void *)known);
	return known;
}

static const struct mf_variable *prepend(struct reading *reading, struct mf_inspection *inspection, size_t index,
					 bool is_argument, const struct mf_variable *next)
{
	if (!reading->variables[index].value)
		return next;
	struct mf_variable variable;
	memset(&variable, 0, sizeof variable); // the pool compares the padding too
	variable.name = spell(reading->objects, inspection, reading->variables[index].name, true);
	variable.value = spell(reading->objects, inspection, reading->variables[index].value, false);
	variable.is_argument = is_argument;
	variable.next = next;
	return variable.name && variable.value ? mf_pool_bytes(inspection->texts, &variable, sizeof variable) : NULL;
}

const struct mf_variable *mf_cpython_read_locals(struct mf_objects objects, struct mf_inspection *inspection,
						 uint64_t frame, bool arguments_only)
{
	struct mf_heap heap = objects.heap;
	struct reading reading;
	reading.objects = objects;
	reading.count = 0;
	uint64_t code = mf_untag(mf_heap_word(heap, frame + heap.layout->frame.code));
	uint32_t flags = (uint32_t)mf_heap_word(heap, code + heap.layout->code.flags);
	add_fast_locals(&reading, frame, code);
	if (!(flags & CO_OPTIMIZED) && !arguments_only)
		mf_heap_each_entry(heap, mf_heap_word(heap, frame + heap.layout->frame.namespace), add_if_data,
				   &reading);
	size_t arguments = count_arguments(heap, code, flags);
	const struct mf_variable *list = NULL;
	for (size_t i = arguments_only ? MF_MIN(arguments, reading.count) : reading.count; i-- > 0;)
		list = prepend(&reading, inspection, i, i < arguments, list);
	return list;
}

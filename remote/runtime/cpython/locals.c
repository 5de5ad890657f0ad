#include "runtime/cpython/locals.h"

#include "runtime/cpython/members.h"
#include "runtime/cpython/repr.h"

#define MAX_VARIABLES 256
// How far we look for a variable that is wanted by its name.
#define MAX_SLOTS_SEARCHED 65536
#define MAX_ATTRIBUTE_LENGTH 255

enum { CO_OPTIMIZED = 1, CO_VARARGS = 4, CO_VARKEYWORDS = 8 };
enum { FAST_CELL_OR_FREE = 0xc0 };
// To 3.10, from co_varnames. The frame has the cells before the free variables.
enum { CO_FREEVARS = 8, CO_CELLVARS = 16 };

struct reading {
	struct mf_objects objects;
	struct mf_inspection *inspection;
	const char *const *names; // NULL for all
	size_t argument_count;
	bool arguments_only;
	struct mf_spelling text;
	size_t count;
	struct {
		uint64_t name, value;
		bool is_argument;
	} variables[MAX_VARIABLES];
};

static uint64_t open_cell(const struct reading *reading, uint64_t value)
{
	return mf_kind_of(reading->objects, value) == MF_KIND_CELL ?
		       mf_heap_field(reading->objects.heap, value, MF_CELL_CONTENTS) :
		       value;
}

// What follows the variable's name in a wanted name: "" or ".attribute". NULL if that is about another variable.
static const char *rest_after(const char *wanted, const char *variable)
{
	if (!variable || !mf_starts_with(wanted, variable))
		return NULL;
	const char *rest = wanted + strlen(variable);
	return !*rest || *rest == '.' ? rest : NULL;
}

static bool is_wanted(const struct reading *reading, uint64_t name, bool counts_attributes)
{
	if (!reading->names)
		return true;
	char *text = mf_heap_read_string(reading->objects.heap, name);
	bool is_found = false;
	for (const char *const *wanted = reading->names; *wanted && !is_found; wanted++) {
		const char *rest = rest_after(*wanted, text);
		is_found = rest && (!*rest || counts_attributes);
	}
	free(text);
	return is_found;
}

// A name can come twice, and its first value wins. An argument that is also a cell has moved to the cell, under the
// same interned name. A comprehension's variable hides the module's variable.
static void add(struct reading *reading, uint64_t name, uint64_t value, bool is_argument)
{
	size_t index = 0;
	while (index < reading->count && reading->variables[index].name != name)
		index++;
	if (index == MAX_VARIABLES || (index < reading->count && reading->variables[index].value))
		return;
	reading->variables[index].name = name;
	reading->variables[index].value = value;
	if (index == reading->count)
		reading->variables[index].is_argument = is_argument;
	reading->count += index == reading->count;
}

// `kinds` is the address of a byte for each slot that tells whether the slot is a cell; if `kinds` is 0, `are_cells`
// tells. Gives the next slot.
static uint64_t add_slots(struct reading *reading, uint64_t names, uint64_t slots, uint64_t kinds, bool are_cells)
{
	struct mf_heap heap = reading->objects.heap;
	uint64_t count = mf_heap_field(heap, names, MF_OB_SIZE);
	for (uint64_t i = 0; i < MF_MIN(count, reading->names ? MAX_SLOTS_SEARCHED : MAX_VARIABLES); i++) {
		uint64_t name = mf_heap_tuple_item(heap, names, i);
		if (!is_wanted(reading, name, true))
			continue;
		uint64_t value = mf_untag(mf_heap_word(heap, slots + i * MF_WORD));
		uint8_t kind = 0;
		bool is_cell = kinds ? mf_snapshot_read(heap.memory, kinds + i, &kind, sizeof kind) &&
					       kind & FAST_CELL_OR_FREE :
				       are_cells;
		add(reading, name, is_cell ? open_cell(reading, value) : value,
		    !are_cells && i < reading->argument_count);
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
		add(reading, entry.key, entry.value, false);
	return reading->count < MAX_VARIABLES;
}

static bool add_if_wanted(struct mf_dict_entry entry, void *arg)
{
	if (is_wanted(arg, entry.key, true))
		add(arg, entry.key, entry.value, false);
	return true;
}

static size_t count_arguments(struct mf_heap heap, uint64_t code, uint32_t flags)
{
	const struct mf_cpython_layout *layout = heap.layout;
	size_t count = (uint32_t)mf_heap_word(heap, code + layout->code.argcount);
	count += layout->code.kwonlyargcount ? (uint32_t)mf_heap_word(heap, code + layout->code.kwonlyargcount) : 0;
	return count + !!(flags & CO_VARARGS) + !!(flags & CO_VARKEYWORDS);
}

// A debugger puts all the arguments on one line, so there a str gets no more room than any other string.
static size_t max_string_for(const struct reading *reading, uint64_t object)
{
	if (reading->inspection->choice.max_string)
		return reading->inspection->choice.max_string;
	return !reading->arguments_only && mf_kind_of(reading->objects, object) == MF_KIND_STR ?
		       MF_DEFAULT_STRING :
		       MF_DEFAULT_INNER_STRING;
}

// Thousands of frames may refer to one event loop. Objects are aligned, which leaves a bit of the key for `as_name`.
static const char *spell(struct reading *reading, uint64_t object, bool as_name)
{
	struct mf_inspection *inspection = reading->inspection;
	const char *known = mf_map_get(&inspection->spellings, object | as_name);
	if (known)
		return known;
	struct mf_spelling *text = &reading->text;
	text->length = 0;
	text->max_string = max_string_for(reading, object);
	if (!as_name || !mf_spell_name(reading->objects.heap, object, text))
		mf_repr(reading->objects, object, text);
	known = text->text ? mf_pool_string(inspection->texts, text->text) : NULL;
	if (known)
		mf_map_put(&inspection->spellings, object | as_name, (void *)known);
	return known;
}

static const struct mf_variable *prepend(struct reading *reading, const char *name, uint64_t value, bool is_argument,
					 const struct mf_variable *next)
{
	// With long strings, even one frame can take long.
	uint64_t deadline = reading->inspection->deadline;
	if (!value || (reading->inspection->choice.max_string && deadline && mf_now() > deadline))
		return next;
	struct mf_variable variable;
	memset(&variable, 0, sizeof variable); // the pool compares the padding too
	variable.name = name;
	variable.value = spell(reading, value, false);
	variable.is_argument = is_argument;
	variable.next = next;
	return variable.name && variable.value ? mf_pool_bytes(reading->inspection->texts, &variable, sizeof variable) :
						 NULL;
}

static uint64_t field_of_tuple(struct mf_objects objects, uint64_t tuple, const char *name)
{
	uint64_t names = mf_field_names(objects, tuple);
	uint64_t count = MF_MIN(mf_heap_field(objects.heap, names, MF_OB_SIZE), MF_TABLE_REACH);
	for (uint64_t i = 0; i < count; i++)
		if (mf_heap_string_is(objects.heap, mf_heap_tuple_item(objects.heap, names, i), name))
			return mf_heap_tuple_item(objects.heap, tuple, i);
	return 0;
}

// `path` is such as ".trainer.step". A dictionary's items count as its attributes.
static uint64_t follow(struct mf_objects objects, uint64_t object, const char *path)
{
	objects.heap.reach = MF_TABLE_REACH;
	while (object && *path++) {
		char name[MAX_ATTRIBUTE_LENGTH + 1];
		size_t length = strcspn(path, ".");
		if (length > MAX_ATTRIBUTE_LENGTH)
			return 0;
		*(char *)mempcpy(name, path, length) = '\0';
		uint64_t item = mf_heap_dict_get(objects.heap, object, name);
		item = item ? item : field_of_tuple(objects, object, name);
		object = item ? item : mf_heap_member(objects.heap, object, name);
		path += length;
	}
	return object;
}

// The wanted names that have dots, in their order. They come after the plain variables.
static const struct mf_variable *list_attributes(struct reading *reading)
{
	size_t count = 0;
	while (reading->names && reading->names[count])
		count++;
	const struct mf_variable *list = NULL;
	while (count--) {
		const char *wanted = reading->names[count];
		for (size_t i = 0; i < reading->count; i++) {
			const char *rest = rest_after(wanted, spell(reading, reading->variables[i].name, true));
			if (rest && *rest)
				list = prepend(reading, mf_pool_string(reading->inspection->texts, wanted),
					       follow(reading->objects, reading->variables[i].value, rest), false,
					       list);
		}
	}
	return list;
}

const struct mf_variable *mf_cpython_read_locals(struct mf_objects objects, struct mf_inspection *inspection,
						 uint64_t frame, bool arguments_only)
{
	struct mf_heap heap = objects.heap;
	uint64_t code = mf_untag(mf_heap_word(heap, frame + heap.layout->frame.code));
	uint32_t flags = (uint32_t)mf_heap_word(heap, code + heap.layout->code.flags);
	struct reading reading; // too large to zero for each frame
	reading.objects = objects;
	reading.inspection = inspection;
	reading.names = inspection->choice.names;
	reading.argument_count = count_arguments(heap, code, flags);
	reading.arguments_only = arguments_only;
	reading.text = (struct mf_spelling){ 0 };
	reading.count = 0;
	add_fast_locals(&reading, frame, code);
	if (!(flags & CO_OPTIMIZED) && !arguments_only)
		mf_heap_each_entry(heap, mf_heap_word(heap, frame + heap.layout->frame.namespace),
				   reading.names ? add_if_wanted : add_if_data, &reading);
	const struct mf_variable *list = list_attributes(&reading);
	for (size_t i = reading.count; i-- > 0;) {
		typeof(*reading.variables) *variable = &reading.variables[i];
		if ((variable->is_argument || !arguments_only) && is_wanted(&reading, variable->name, false))
			list = prepend(&reading, spell(&reading, variable->name, true), variable->value,
				       variable->is_argument, list);
	}
	free(reading.text.text);
	return list;
}

bool mf_code_is_of_function(struct mf_heap heap, uint64_t code)
{
	return mf_heap_word(heap, code + heap.layout->code.flags) & CO_OPTIMIZED;
}

bool mf_frame_is_of_function(struct mf_heap heap, uint64_t frame)
{
	return mf_code_is_of_function(heap, mf_untag(mf_heap_word(heap, frame + heap.layout->frame.code)));
}

bool mf_find_fast_local(struct mf_objects objects, uint64_t frame, const char *name, uint64_t *ret)
{
	struct reading reading = { .objects = objects, .names = (const char *const[]){ name, NULL } };
	add_fast_locals(&reading, frame, mf_untag(mf_heap_word(objects.heap, frame + objects.heap.layout->frame.code)));
	*ret = reading.variables[0].value;
	return reading.count > 0;
}

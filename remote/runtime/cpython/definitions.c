#include "runtime/cpython/definitions.h"

#include "elf/jumps.h"
#include "elf/static_data.h"
#include "runtime/cpython/slots.h"

// An interpreter takes some 10,000 steps. The limit is for a damaged file, whose definitions may all share one table.
#define MAX_STEPS 500000
// Room that is never touched costs less than growing.
#define ROOM_FOR_ENTRIES 8192
#define MAX_INSTANCE_SIZE (16 * MF_MIB)

// The words of CPython's structures. Each is counted from its name, so the size of an object's header does not matter.
enum { METHOD_NAME, METHOD_FUNCTION, METHOD_FLAGS, METHOD_DOC, METHOD_WORDS };
enum { GETSET_NAME, GETSET_GETTER, GETSET_SETTER, GETSET_DOC, GETSET_CLOSURE, GETSET_WORDS };
enum { MODULE_NAME, MODULE_DOC, MODULE_STATE_SIZE, MODULE_METHODS, MODULE_WORDS };
enum { SPEC_NAME, SPEC_SIZES, SPEC_FLAGS, SPEC_SLOTS, SPEC_WORDS };
enum { SLOT_NUMBER, SLOT_VALUE, SLOT_WORDS };
// Before its name, a type has ob_size, and a module m_init, m_index and m_copy. All start as 0.
enum { TYPE_ZEROS = 1, MODULE_ZEROS = 3 };

enum { METH_VARARGS = 1, METH_KEYWORDS = 2, METH_NOARGS = 4, METH_O = 8, METH_FASTCALL = 0x80, METH_METHOD = 0x200 };
enum { METH_CLASS = 0x10, METH_STATIC = 0x20, METH_COEXIST = 0x40 };

struct search {
	const struct mf_static_data *data;
	unsigned version;
	size_t steps;
	MF_VEC(struct mf_entry) entries;
	MF_VEC(struct mf_owner) owners;
};

static bool is_code(const struct search *search, uint64_t word)
{
	return mf_span_holds(search->data->code, word);
}

// Some linkers put constants on both sides of the code.
static bool may_be_text(const struct search *search, uint64_t word)
{
	return mf_span_holds(search->data->constants, word) && !is_code(search, word);
}

static bool may_be_function(const struct search *search, uint64_t word)
{
	return !word || word == MF_IMPORTED || is_code(search, word);
}

// An executable's copy of a library's variable lies beyond its data.
static bool may_be_pointer(const struct search *search, uint64_t word)
{
	return !word || word >= MF_MIN(search->data->constants.start, search->data->span.start);
}

// NULL also once the search has taken too long.
static const uint64_t *step_to(struct search *search, uint64_t address, size_t words)
{
	return ++search->steps <= MAX_STEPS ? mf_static_words(search->data, address, words) : NULL;
}

// Unless it has MF_NO_OWNER, the entry belongs to the owner that will be added next.
static void add(struct search *search, struct mf_entry entry)
{
	entry.owner = entry.owner ? entry.owner : (uint32_t)search->owners.count;
	if (is_code(search, entry.function))
		(void)mf_vec_push(&search->entries, entry);
}

static bool has_calling_convention(uint64_t flags)
{
	switch (flags & ~(uint64_t)(METH_CLASS | METH_STATIC | METH_COEXIST)) {
	case METH_VARARGS:
	case METH_VARARGS | METH_KEYWORDS:
	case METH_NOARGS:
	case METH_O:
	case METH_FASTCALL:
	case METH_FASTCALL | METH_KEYWORDS:
	case METH_FASTCALL | METH_KEYWORDS | METH_METHOD:
		return true;
	default:
		return false;
	}
}

static bool may_be_method(const struct search *search, const uint64_t *method)
{
	return may_be_text(search, method[METHOD_NAME]) && may_be_function(search, method[METHOD_FUNCTION]) &&
	       method[METHOD_FLAGS] <= UINT16_MAX && may_be_pointer(search, method[METHOD_DOC]);
}

// These give false if what they were pointed to is no such table. A table that is not in the data may be filled in
// when the program runs, and counts as empty.

static bool add_methods(struct search *search, uint64_t table)
{
	for (const uint64_t *method; (method = step_to(search, table, METHOD_WORDS)) && method[METHOD_NAME];
	     table += METHOD_WORDS * MF_WORD) {
		if (!may_be_method(search, method))
			return false;
		add(search,
		    (struct mf_entry){ method[METHOD_FUNCTION], { method[METHOD_NAME] }, .kind = MF_ENTRY_METHOD });
	}
	return may_be_pointer(search, table);
}

static bool add_getsets(struct search *search, uint64_t table)
{
	for (const uint64_t *getset; (getset = step_to(search, table, GETSET_WORDS)) && getset[GETSET_NAME];
	     table += GETSET_WORDS * MF_WORD) {
		if (!may_be_text(search, getset[GETSET_NAME]) || !may_be_function(search, getset[GETSET_GETTER]) ||
		    !may_be_function(search, getset[GETSET_SETTER]))
			return false;
		add(search,
		    (struct mf_entry){ getset[GETSET_GETTER], { getset[GETSET_NAME] }, .kind = MF_ENTRY_GETTER });
		add(search,
		    (struct mf_entry){ getset[GETSET_SETTER], { getset[GETSET_NAME] }, .kind = MF_ENTRY_SETTER });
	}
	return may_be_pointer(search, table);
}

static bool add_slot(struct search *search, const char *name, uint64_t function)
{
	add(search, (struct mf_entry){ function, .slot_name = name, .kind = MF_ENTRY_SLOT });
	return may_be_function(search, function);
}

// Whether an object's header, and then `zeros` words of 0, come before `place`. A header ends in a count of references
// and a type. With free threading, a second count that starts as 0 lies between the two.
static bool follows_header(const struct search *search, uint64_t place, size_t zeros)
{
	enum { REFERENCES, TYPE, WORDS };
	const uint64_t *header = mf_static_words(search->data, place - (WORDS + zeros) * MF_WORD, WORDS + zeros);
	if (!header || !may_be_pointer(search, header[TYPE]))
		return false;
	for (size_t i = 0; i < zeros; i++)
		if (header[WORDS + i])
			return false;
	return header[REFERENCES] || (header > search->data->words && header[REFERENCES - 1]);
}

// Where the type object at `address` has its name. Only with free threading does an object start with a 0.
static uint64_t place_of_type(const struct search *search, uint64_t address)
{
	enum { WORDS_BEFORE_NAME = 3, WITH_FREE_THREADING = 5 };
	const uint64_t *first = mf_static_words(search->data, address, 1);
	return first ? address + (*first ? WORDS_BEFORE_NAME : WITH_FREE_THREADING) * MF_WORD : 0;
}

static bool add_static_type(struct search *search, struct mf_owner *owner)
{
	const uint64_t *type = mf_static_words(search->data, owner->place, MF_TYPE_MRO + 1);
	if (!type || type[MF_TYPE_BASICSIZE] > MAX_INSTANCE_SIZE || type[MF_TYPE_ITEMSIZE] > MAX_INSTANCE_SIZE ||
	    type[MF_TYPE_FLAGS] > UINT32_MAX || type[MF_TYPE_MRO] || !follows_header(search, owner->place, TYPE_ZEROS))
		return false;
	for (size_t i = 0; i < mf_slot_count; i++) {
		struct mf_slot slot = mf_slot_at(search->version, i);
		uint64_t table = slot.table ? type[slot.table] : owner->place;
		if (slot.word == MF_NO_SLOT || !table)
			continue;
		const uint64_t *function = step_to(search, table + (uint64_t)slot.word * MF_WORD, 1);
		if (function ? !add_slot(search, slot.name, *function) : !may_be_pointer(search, table))
			return false;
	}
	owner->base = place_of_type(search, type[MF_TYPE_BASE]);
	return add_methods(search, type[MF_TYPE_METHODS]) && add_getsets(search, type[MF_TYPE_GETSET]);
}

// A PyType_Spec, from which a heap type is made.
static bool add_type_spec(struct search *search, struct mf_owner *owner)
{
	const uint64_t *spec = mf_static_words(search->data, owner->place, SPEC_WORDS);
	if (!spec || spec[SPEC_FLAGS] > UINT32_MAX || !mf_static_words(search->data, spec[SPEC_SLOTS], SLOT_WORDS) ||
	    (uint64_t)labs((int32_t)spec[SPEC_SIZES]) > MAX_INSTANCE_SIZE)
		return false;
	const uint64_t *slot;
	for (uint64_t at = spec[SPEC_SLOTS]; (slot = step_to(search, at, SLOT_WORDS)) && slot[SLOT_NUMBER];
	     at += SLOT_WORDS * MF_WORD) {
		uint64_t number = slot[SLOT_NUMBER];
		uint64_t value = slot[SLOT_VALUE];
		if (number > MF_LAST_SLOT)
			return false;
		const char *name = mf_slot_name((unsigned)number);
		if ((name && !add_slot(search, name, value)) ||
		    (number == MF_SLOT_METHODS && !add_methods(search, value)) ||
		    (number == MF_SLOT_GETSET && !add_getsets(search, value)))
			return false;
		if (number == MF_SLOT_BASE)
			owner->base = place_of_type(search, value);
	}
	return slot && !slot[SLOT_VALUE];
}

static bool add_module(struct search *search, struct mf_owner *owner)
{
	const uint64_t *module = mf_static_words(search->data, owner->place, MODULE_WORDS);
	owner->is_module = true;
	return module && module[MODULE_METHODS] && may_be_pointer(search, module[MODULE_DOC]) &&
	       follows_header(search, owner->place, MODULE_ZEROS) && add_methods(search, module[MODULE_METHODS]);
}

// 2.7 has no definitions of modules, and Cython defines each function by itself.
static void add_lone_method(struct search *search, uint64_t place)
{
	const uint64_t *method = mf_static_words(search->data, place, METHOD_WORDS);
	if (method && has_calling_convention(method[METHOD_FLAGS]) && may_be_method(search, method))
		add(search,
		    (struct mf_entry){
			    method[METHOD_FUNCTION], { method[METHOD_NAME] }, MF_NO_OWNER, .kind = MF_ENTRY_METHOD });
}

// Tries each thing that starts with a pointer to its name.
static void examine(struct search *search, uint64_t place, uint64_t name)
{
	static bool (*const readers[])(struct search *, struct mf_owner *) = { add_static_type, add_type_spec,
									       add_module };
	size_t count = search->entries.count;
	MF_EACH_IN(read, readers) {
		struct mf_owner owner = { .place = place, .name = name };
		if ((*read)(search, &owner) && search->entries.count > count && mf_vec_push(&search->owners, owner))
			return;
		search->entries.count = count;
	}
	add_lone_method(search, place);
}

// Adds an entry for each function that a table reaches through a stub. The entries stay sorted.
static void follow_stubs(struct search *search, const struct mf_file *file)
{
	size_t old = search->entries.count;
	uint64_t *targets = old ? mf_calloc(old, sizeof *targets) : NULL;
	if (!targets)
		return;
	for (size_t i = 0; i < old; i++)
		targets[i] = search->entries.items[i].function;
	mf_file_follow_stubs(file, targets, old);
	MF_VEC(struct mf_entry) added = { 0 };
	for (size_t i = 0; i < old; i++) {
		struct mf_entry copy = search->entries.items[i];
		copy.function = targets[i];
		copy.is_through_stub = true;
		if (copy.function)
			(void)mf_vec_push(&added, copy);
	}
	free(targets);
	mf_span_sort(&added);
	if (mf_vec_reserve(&search->entries, old + added.count)) {
		struct mf_entry *all = search->entries.items;
		search->entries.count += added.count;
		for (size_t to = search->entries.count; added.count;)
			all[--to] = old && all[old - 1].function > added.items[added.count - 1].function ?
					    all[--old] :
					    added.items[--added.count];
	}
	mf_vec_free(&added);
}

static struct mf_definitions *pack(struct search *search)
{
	size_t entries_size = search->entries.count * sizeof *search->entries.items;
	size_t owners_size = search->owners.count * sizeof *search->owners.items;
	struct mf_definitions *all = entries_size ? mf_malloc(sizeof *all + entries_size + owners_size) : NULL;
	if (!all)
		return NULL;
	*all = (struct mf_definitions){ search->entries.count, search->owners.count,
					(struct mf_owner *)(all->entries + search->entries.count) };
	memcpy(all->entries, search->entries.items, entries_size);
	if (owners_size)
		memcpy(all->owners, search->owners.items, owners_size);
	return all;
}

struct mf_definitions *mf_find_definitions(const struct mf_file *file, unsigned version)
{
	struct mf_static_data data;
	if (!mf_static_data_load(&data, &file->image))
		return NULL;
	uint64_t failures = mf_allocation_failures();
	struct search search = { .data = &data, .version = version };
	(void)mf_vec_reserve(&search.entries, ROOM_FOR_ENTRIES);
	size_t count = mf_span_size(data.span) / MF_WORD;
	const struct mf_span constants = data.constants;
	// A single comparison, whose result seldom changes, turns most words away.
	for (size_t i = 0; i < count; i++)
		if (data.words[i] - constants.start < mf_span_size(constants) && !is_code(&search, data.words[i]))
			examine(&search, data.span.start + i * MF_WORD, data.words[i]);
	mf_static_data_free(&data);
	mf_span_sort(&search.entries);
	follow_stubs(&search, file);
	// With a part of the entries, a function that several types share could pass for one type's.
	bool is_whole = search.steps <= MAX_STEPS && mf_allocation_failures() == failures;
	struct mf_definitions *all = is_whole ? pack(&search) : NULL;
	mf_vec_free(&search.entries);
	mf_vec_free(&search.owners);
	return all;
}

#include "runtime/cpython/members.h"

#include "runtime/cpython/tables.h"

#define MAX_SLOTS 256

enum { MEMBER_IS_OBJECT = 16 };

static bool visit_slots_of(struct mf_heap heap, uint64_t object, uint64_t type,
			   bool (*visit)(const char *name, uint64_t value, void *arg), void *arg)
{
	uint64_t members = mf_heap_field(heap, type, MF_TP_MEMBERS);
	struct mf_member_definition member;
	for (size_t i = 0;
	     i < MAX_SLOTS && mf_snapshot_read(heap.memory, members + i * sizeof member, &member, sizeof member) &&
	     member.name;
	     i++) {
		char name[UINT8_MAX];
		uint64_t value = member.type == MEMBER_IS_OBJECT ? mf_heap_word(heap, object + member.offset) : 0;
		if (value && mf_heap_read_c_string(heap, member.name, name, sizeof name) && !visit(name, value, arg))
			return false;
	}
	return true;
}

void mf_heap_each_slot(struct mf_heap heap, uint64_t object, bool (*visit)(const char *name, uint64_t value, void *arg),
		       void *arg)
{
	uint64_t types[MF_MAX_BASES];
	size_t count = 0;
	for (uint64_t type = mf_heap_type_of(heap, object);
	     count < MF_MAX_BASES && mf_heap_field(heap, type, MF_TP_FLAGS) & MF_TPFLAGS_HEAPTYPE;
	     type = mf_heap_field(heap, type, MF_TP_BASE))
		types[count++] = type;
	while (count && visit_slots_of(heap, object, types[--count], visit, arg))
		;
}

struct lookup {
	const char *name;
	uint64_t value;
};

static bool check_slot(const char *name, uint64_t value, void *arg)
{
	struct lookup *lookup = arg;
	lookup->value = strcmp(name, lookup->name) == 0 ? value : 0;
	return !lookup->value;
}

uint64_t mf_heap_member(struct mf_heap heap, uint64_t object, const char *name)
{
	struct lookup lookup = { name, 0 };
	mf_heap_each_slot(heap, object, check_slot, &lookup);
	return lookup.value ? lookup.value : mf_heap_attribute(heap, object, name);
}

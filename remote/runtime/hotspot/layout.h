// layout.h: where the JVM's structures have their fields, by the tables that it exports for debuggers.
#pragma once

#include "target/snapshot.h"

// Some exist only in some versions. layout.c has the JVM's names for them.
enum mf_jvm_item {
	// Static variables.
	MF_JVM_MAJOR,
	MF_JVM_MINOR,
	MF_JVM_UPDATE,
	MF_JVM_ONLY_HEAP,
	MF_JVM_HEAPS,
	MF_JVM_INTERPRETER,
	MF_JVM_CALL_STUB_RETURN,
	MF_JVM_THREAD_COUNT,
	MF_JVM_THREADS,
	MF_JVM_COLLECTOR,
	MF_JVM_NEWEST_LOADER,
	// Fields.
	MF_JVM_COLLECTIONS,
	MF_JVM_ARRAY_LENGTH,
	MF_JVM_ARRAY_ITEMS,
	MF_JVM_HEAP_MEMORY,
	MF_JVM_HEAP_SEGMENT_MAP,
	MF_JVM_HEAP_SEGMENT_SHIFT,
	MF_JVM_SPACE_START,
	MF_JVM_SPACE_LIMIT,
	MF_JVM_BLOCK_USED,
	MF_JVM_QUEUE_START,
	MF_JVM_QUEUE_SIZE,
	MF_JVM_CODELET_SIZE,
	MF_JVM_CODELET_TEXT,
	MF_JVM_BLOB_NAME,
	MF_JVM_BLOB_SIZE,
	MF_JVM_BLOB_CODE,
	MF_JVM_BLOB_DATA,
	MF_JVM_BLOB_FRAME_WORDS,
	MF_JVM_BLOB_MUTABLE_DATA,
	MF_JVM_BLOB_RELOCATION_SIZE,
	MF_JVM_NMETHOD_ID,
	MF_JVM_NMETHOD_METHOD,
	MF_JVM_NMETHOD_STUBS,
	MF_JVM_NMETHOD_DEOPT_HANDLER,
	MF_JVM_NMETHOD_HANDLE_DEOPT_HANDLER,
	MF_JVM_NMETHOD_ORIGINAL_PC,
	MF_JVM_NMETHOD_IMMUTABLE_DATA,
	MF_JVM_NMETHOD_POINTS,
	MF_JVM_NMETHOD_DEPENDENCIES,
	MF_JVM_NMETHOD_SCOPES,
	MF_JVM_NMETHOD_METADATA,
	MF_JVM_POINT_OFFSET,
	MF_JVM_POINT_SCOPE,
	MF_JVM_METHOD_BODY,
	MF_JVM_BODY_POOL,
	MF_JVM_BODY_WORDS,
	MF_JVM_BODY_FLAGS,
	MF_JVM_BODY_CODE_SIZE,
	MF_JVM_BODY_NAME,
	MF_JVM_POOL_CLASS,
	MF_JVM_POOL_LENGTH,
	MF_JVM_POOL_SOURCE,
	MF_JVM_CLASS_SOURCE,
	MF_JVM_CLASS_NAME,
	MF_JVM_CLASS_LOADER,
	MF_JVM_LOADER_NEXT,
	MF_JVM_LOADER_IS_OF_ONE_CLASS,
	MF_JVM_SYMBOL_LENGTH,
	MF_JVM_SYMBOL_TEXT,
	MF_JVM_LIST_LENGTH,
	MF_JVM_LIST_THREADS,
	MF_JVM_THREAD_NEXT,
	MF_JVM_THREAD_STACK_TOP,
	MF_JVM_THREAD_STACK_SIZE,
	MF_JVM_THREAD_ANCHOR,
	MF_JVM_CALL_ANCHOR,
	MF_JVM_ANCHOR_SP,
	MF_JVM_ANCHOR_PC,
	MF_JVM_ANCHOR_FP,
	// Sizes of types.
	MF_JVM_SIZE_OF_BLOCK,
	MF_JVM_SIZE_OF_POINT,
	MF_JVM_SIZE_OF_BODY,
	MF_JVM_SIZE_OF_POOL,
	// Constants.
	MF_JVM_HAS_LINES,
	MF_JVM_CALL_SLOT,
	MF_JVM_ITEMS,
};

struct mf_jvm_layout {
	struct mf_jvm_entry {
		uint64_t value; // an address, an offset, a size or a constant
		uint8_t width;	// of a variable or field; 0 if it is no number
		bool exists, is_signed;
	} of[MF_JVM_ITEMS];
	unsigned version; // the JDK's major one
};

// Every symbol that mf_jvm_read_layout asks for; ends in NULL.
extern const char *const mf_jvm_symbols[];

struct mf_jvm_exports {
	uint64_t (*find)(void *arg, const char *symbol); // 0 if there is none
	void *arg;
};

// Leaves `version` to the caller. MF_GONE if the tables are not filled in yet.
struct mf_error *mf_jvm_read_layout(struct mf_snapshot *memory, struct mf_jvm_exports exports,
				    struct mf_jvm_layout *ret);
// For tests: the JVM's newest name for the item, as "Type::field".
const char *mf_jvm_item_name(enum mf_jvm_item item);

// Reads the JVM's structures. A read that fails sets `failed` and gives 0, so check once, before using the results.
struct mf_jvm_reader {
	const struct mf_jvm_layout *layout;
	struct mf_snapshot *memory;
	bool failed;
};

static inline bool mf_jvm_has(const struct mf_jvm_reader *reader, enum mf_jvm_item item)
{
	return reader->layout->of[item].exists;
}

static inline uint64_t mf_jvm_value(const struct mf_jvm_reader *reader, enum mf_jvm_item item)
{
	return reader->layout->of[item].value;
}

// `base` is 0 for a static variable.
uint64_t mf_jvm_get(struct mf_jvm_reader *reader, uint64_t base, enum mf_jvm_item field);
// For a field that is an address in some versions, and an offset from `origin` in others.
uint64_t mf_jvm_get_place(struct mf_jvm_reader *reader, uint64_t base, enum mf_jvm_item field, uint64_t origin);
uint64_t mf_jvm_word(struct mf_jvm_reader *reader, uint64_t address);

// Longer C strings are cut.
#define MF_JVM_TEXT_SIZE 96
// Empty for a NULL address.
void mf_jvm_text(struct mf_jvm_reader *reader, uint64_t address, char ret[MF_JVM_TEXT_SIZE]);

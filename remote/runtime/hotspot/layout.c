#include "runtime/hotspot/layout.h"

#include "base/cursor.h"

#include <stdio.h>

// The largest table has about a thousand rows.
#define MAX_ROWS 16384
#define MAX_NAMES 3

enum presence { ALWAYS, IN_SOME };

static const struct wanted {
	enum presence presence;
	const char *names[MAX_NAMES]; // the newest first
} wanted[MF_JVM_ITEMS] = {
	[MF_JVM_MAJOR] = { ALWAYS, { "Abstract_VM_Version::_vm_major_version" } },
	[MF_JVM_MINOR] = { ALWAYS, { "Abstract_VM_Version::_vm_minor_version" } },
	[MF_JVM_UPDATE] = { IN_SOME, { "Abstract_VM_Version::_vm_security_version" } },
	[MF_JVM_ONLY_HEAP] = { IN_SOME, { "CodeCache::_heap" } },
	[MF_JVM_HEAPS] = { IN_SOME, { "CodeCache::_heaps" } },
	[MF_JVM_INTERPRETER] = { ALWAYS, { "AbstractInterpreter::_code" } },
	[MF_JVM_CALL_STUB_RETURN] = { ALWAYS, { "StubRoutines::_call_stub_return_address" } },
	[MF_JVM_THREAD_COUNT] = { ALWAYS, { "Threads::_number_of_threads" } },
	[MF_JVM_THREADS] = { IN_SOME, { "ThreadsSMRSupport::_java_thread_list", "Threads::_thread_list" } },
	[MF_JVM_COLLECTOR] = { ALWAYS, { "Universe::_collectedHeap" } },
	[MF_JVM_NEWEST_LOADER] = { ALWAYS, { "ClassLoaderDataGraph::_head" } },
	[MF_JVM_COLLECTIONS] = { ALWAYS, { "CollectedHeap::_total_collections" } },
	[MF_JVM_ARRAY_LENGTH] = { ALWAYS, { "GrowableArrayBase::_len", "GenericGrowableArray::_len" } },
	[MF_JVM_ARRAY_ITEMS] = { ALWAYS, { "GrowableArray<int>::_data" } },
	[MF_JVM_HEAP_MEMORY] = { ALWAYS, { "CodeHeap::_memory" } },
	[MF_JVM_HEAP_SEGMENT_MAP] = { ALWAYS, { "CodeHeap::_segmap" } },
	[MF_JVM_HEAP_SEGMENT_SHIFT] = { ALWAYS, { "CodeHeap::_log2_segment_size" } },
	[MF_JVM_SPACE_START] = { ALWAYS, { "VirtualSpace::_low" } },
	[MF_JVM_SPACE_LIMIT] = { ALWAYS, { "VirtualSpace::_high_boundary" } },
	[MF_JVM_BLOCK_USED] = { ALWAYS, { "HeapBlock::Header::_used" } },
	[MF_JVM_QUEUE_START] = { ALWAYS, { "StubQueue::_stub_buffer" } },
	[MF_JVM_QUEUE_SIZE] = { ALWAYS, { "StubQueue::_queue_end" } },
	[MF_JVM_CODELET_SIZE] = { ALWAYS, { "InterpreterCodelet::_size" } },
	[MF_JVM_CODELET_TEXT] = { ALWAYS, { "InterpreterCodelet::_description" } },
	[MF_JVM_BLOB_NAME] = { ALWAYS, { "CodeBlob::_name" } },
	[MF_JVM_BLOB_SIZE] = { ALWAYS, { "CodeBlob::_size" } },
	[MF_JVM_BLOB_CODE] = { ALWAYS, { "CodeBlob::_code_offset", "CodeBlob::_code_begin" } },
	[MF_JVM_BLOB_DATA] = { ALWAYS, { "CodeBlob::_data_offset" } },
	[MF_JVM_BLOB_FRAME_WORDS] = { ALWAYS, { "CodeBlob::_frame_size" } },
	[MF_JVM_BLOB_MUTABLE_DATA] = { IN_SOME, { "CodeBlob::_mutable_data" } },
	[MF_JVM_BLOB_RELOCATION_SIZE] = { IN_SOME, { "CodeBlob::_relocation_size" } },
	[MF_JVM_NMETHOD_ID] = { ALWAYS, { "nmethod::_compile_id" } },
	[MF_JVM_NMETHOD_METHOD] = { ALWAYS, { "nmethod::_method", "CompiledMethod::_method" } },
	[MF_JVM_NMETHOD_STUBS] = { ALWAYS, { "nmethod::_stub_offset" } },
	[MF_JVM_NMETHOD_DEOPT_HANDLER] = { ALWAYS,
					   { "nmethod::_deopt_handler_offset", "CompiledMethod::_deopt_handler_begin",
					     "nmethod::_deoptimize_offset" } },
	[MF_JVM_NMETHOD_HANDLE_DEOPT_HANDLER] = { ALWAYS,
						  { "nmethod::_deopt_mh_handler_offset",
						    "CompiledMethod::_deopt_mh_handler_begin",
						    "nmethod::_deoptimize_mh_offset" } },
	[MF_JVM_NMETHOD_ORIGINAL_PC] = { ALWAYS, { "nmethod::_orig_pc_offset" } },
	[MF_JVM_NMETHOD_IMMUTABLE_DATA] = { IN_SOME, { "nmethod::_immutable_data" } },
	[MF_JVM_NMETHOD_POINTS] = { ALWAYS, { "nmethod::_scopes_pcs_offset" } },
	[MF_JVM_NMETHOD_DEPENDENCIES] = { IN_SOME, { "nmethod::_dependencies_offset" } },
	[MF_JVM_NMETHOD_SCOPES] = { ALWAYS, { "nmethod::_scopes_data_offset", "CompiledMethod::_scopes_data_begin" } },
	[MF_JVM_NMETHOD_METADATA] = { IN_SOME, { "nmethod::_metadata_offset" } },
	[MF_JVM_POINT_OFFSET] = { ALWAYS, { "PcDesc::_pc_offset" } },
	[MF_JVM_POINT_SCOPE] = { ALWAYS, { "PcDesc::_scope_decode_offset" } },
	[MF_JVM_METHOD_BODY] = { ALWAYS, { "Method::_constMethod" } },
	[MF_JVM_BODY_POOL] = { ALWAYS, { "ConstMethod::_constants" } },
	[MF_JVM_BODY_WORDS] = { ALWAYS, { "ConstMethod::_constMethod_size" } },
	[MF_JVM_BODY_FLAGS] = { ALWAYS, { "ConstMethod::_flags._flags", "ConstMethod::_flags" } },
	[MF_JVM_BODY_CODE_SIZE] = { ALWAYS, { "ConstMethod::_code_size" } },
	[MF_JVM_BODY_NAME] = { ALWAYS, { "ConstMethod::_name_index" } },
	[MF_JVM_POOL_CLASS] = { ALWAYS, { "ConstantPool::_pool_holder" } },
	[MF_JVM_POOL_LENGTH] = { ALWAYS, { "ConstantPool::_length" } },
	[MF_JVM_POOL_SOURCE] = { IN_SOME, { "ConstantPool::_source_file_name_index" } },
	[MF_JVM_CLASS_SOURCE] = { IN_SOME, { "InstanceKlass::_source_file_name_index" } },
	[MF_JVM_CLASS_NAME] = { ALWAYS, { "Klass::_name" } },
	[MF_JVM_CLASS_LOADER] = { ALWAYS, { "Klass::_class_loader_data", "InstanceKlass::_class_loader_data" } },
	[MF_JVM_LOADER_NEXT] = { ALWAYS, { "ClassLoaderData::_next" } },
	[MF_JVM_LOADER_IS_OF_ONE_CLASS] = { IN_SOME,
					    { "ClassLoaderData::_has_class_mirror_holder",
					      "ClassLoaderData::_is_unsafe_anonymous",
					      "ClassLoaderData::_is_anonymous" } },
	[MF_JVM_SYMBOL_LENGTH] = { ALWAYS, { "Symbol::_length" } },
	[MF_JVM_SYMBOL_TEXT] = { ALWAYS, { "Symbol::_body" } },
	[MF_JVM_LIST_LENGTH] = { IN_SOME, { "ThreadsList::_length" } },
	[MF_JVM_LIST_THREADS] = { IN_SOME, { "ThreadsList::_threads" } },
	[MF_JVM_THREAD_NEXT] = { IN_SOME, { "JavaThread::_next" } },
	[MF_JVM_THREAD_STACK_TOP] = { IN_SOME, { "JavaThread::_stack_base" } },
	[MF_JVM_THREAD_STACK_SIZE] = { IN_SOME, { "JavaThread::_stack_size" } },
	[MF_JVM_THREAD_ANCHOR] = { ALWAYS, { "JavaThread::_anchor" } },
	[MF_JVM_CALL_ANCHOR] = { ALWAYS, { "JavaCallWrapper::_anchor" } },
	[MF_JVM_ANCHOR_SP] = { ALWAYS, { "JavaFrameAnchor::_last_Java_sp" } },
	[MF_JVM_ANCHOR_PC] = { ALWAYS, { "JavaFrameAnchor::_last_Java_pc" } },
	[MF_JVM_ANCHOR_FP] = { ALWAYS, { "JavaFrameAnchor::_last_Java_fp" } },
	[MF_JVM_SIZE_OF_BLOCK] = { ALWAYS, { "HeapBlock" } },
	[MF_JVM_SIZE_OF_POINT] = { ALWAYS, { "PcDesc" } },
	[MF_JVM_SIZE_OF_BODY] = { ALWAYS, { "ConstMethod" } },
	[MF_JVM_SIZE_OF_POOL] = { ALWAYS, { "ConstantPool" } },
	[MF_JVM_HAS_LINES] = { ALWAYS,
			       { "ConstMethodFlags::_misc_has_linenumber_table",
				 "ConstMethod::_has_linenumber_table" } },
	[MF_JVM_CALL_SLOT] = { ALWAYS, { "frame::entry_frame_call_wrapper_offset" } },
};

// Variables that hold where a table is, how long its rows are, and where in a row each column is.
enum export {
	FIELDS,
	FIELD_STRIDE,
	FIELD_OWNER,
	FIELD_NAME,
	FIELD_TYPE,
	FIELD_IS_STATIC,
	FIELD_OFFSET,
	FIELD_ADDRESS,
	TYPES,
	TYPE_STRIDE,
	TYPE_NAME,
	TYPE_IS_INTEGER,
	TYPE_IS_UNSIGNED,
	TYPE_SIZE,
	CONSTANTS,
	CONSTANT_STRIDE,
	CONSTANT_NAME,
	CONSTANT_VALUE,
	EXPORTS,
};

const char *const mf_jvm_symbols[EXPORTS + 1] = {
	[FIELDS] = "gHotSpotVMStructs",
	[FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[FIELD_OWNER] = "gHotSpotVMStructEntryTypeNameOffset",
	[FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[FIELD_TYPE] = "gHotSpotVMStructEntryTypeStringOffset",
	[FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[TYPES] = "gHotSpotVMTypes",
	[TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[TYPE_IS_INTEGER] = "gHotSpotVMTypeEntryIsIntegerTypeOffset",
	[TYPE_IS_UNSIGNED] = "gHotSpotVMTypeEntryIsUnsignedOffset",
	[TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
	[CONSTANTS] = "gHotSpotVMIntConstants",
	[CONSTANT_STRIDE] = "gHotSpotVMIntConstantEntryArrayStride",
	[CONSTANT_NAME] = "gHotSpotVMIntConstantEntryNameOffset",
	[CONSTANT_VALUE] = "gHotSpotVMIntConstantEntryValueOffset",
};

struct tables {
	struct mf_jvm_reader reader;
	uint64_t exports[EXPORTS];
	struct mf_jvm_layout *layout;
	char field_types[MF_JVM_ITEMS][MF_JVM_TEXT_SIZE];
};

const char *mf_jvm_item_name(enum mf_jvm_item item)
{
	return wanted[item].names[0];
}

static uint64_t read_number(struct mf_jvm_reader *reader, uint64_t address, size_t width, bool is_signed)
{
	unsigned char bytes[MF_WORD];
	struct mf_cursor cursor = { .data = bytes, .size = sizeof bytes };
	reader->failed = reader->failed || !width || !mf_snapshot_read(reader->memory, address, bytes, width);
	if (reader->failed)
		return 0;
	return is_signed ? (uint64_t)mf_cursor_signed(&cursor, width) : mf_cursor_unsigned(&cursor, width);
}

uint64_t mf_jvm_get(struct mf_jvm_reader *reader, uint64_t base, enum mf_jvm_item field)
{
	const struct mf_jvm_entry *entry = &reader->layout->of[field];
	return read_number(reader, base + entry->value, entry->width, entry->is_signed);
}

uint64_t mf_jvm_get_place(struct mf_jvm_reader *reader, uint64_t base, enum mf_jvm_item field, uint64_t origin)
{
	return mf_jvm_get(reader, base, field) + (reader->layout->of[field].width == MF_WORD ? 0 : origin);
}

uint64_t mf_jvm_word(struct mf_jvm_reader *reader, uint64_t address)
{
	return read_number(reader, address, MF_WORD, false);
}

void mf_jvm_text(struct mf_jvm_reader *reader, uint64_t address, char ret[MF_JVM_TEXT_SIZE])
{
	memset(ret, 0, MF_JVM_TEXT_SIZE);
	// The text may end just before a page that is not mapped.
	size_t first = MF_MIN(MF_JVM_TEXT_SIZE - 1, MF_PAGE_SIZE - address % MF_PAGE_SIZE);
	if (!address || reader->failed)
		return;
	reader->failed = !mf_snapshot_read(reader->memory, address, ret, first) ||
			 (!memchr(ret, '\0', first) && !mf_snapshot_read(reader->memory, address + first, ret + first,
									 MF_JVM_TEXT_SIZE - 1 - first));
}

static uint64_t word_in(struct tables *tables, uint64_t row, enum export column)
{
	return mf_jvm_word(&tables->reader, row + tables->exports[column]);
}

static uint64_t int_in(struct tables *tables, uint64_t row, enum export column)
{
	return read_number(&tables->reader, row + tables->exports[column], sizeof(int32_t), true);
}

// MF_JVM_ITEMS if none from `first` up to `end` has that name.
static enum mf_jvm_item find_item(const char *name, enum mf_jvm_item first, enum mf_jvm_item end)
{
	for (enum mf_jvm_item item = first; item < end; item++)
		for (size_t i = 0; i < MAX_NAMES && wanted[item].names[i]; i++)
			if (name[0] == wanted[item].names[i][0] && strcmp(name, wanted[item].names[i]) == 0)
				return item;
	return MF_JVM_ITEMS;
}

static void take_field(struct tables *tables, uint64_t row, const char *owner)
{
	char text[MF_JVM_TEXT_SIZE];
	char name[sizeof text + sizeof "::" + sizeof text];
	mf_jvm_text(&tables->reader, word_in(tables, row, FIELD_NAME), text);
	stpcpy(stpcpy(stpcpy(name, owner), "::"), text);
	enum mf_jvm_item item = find_item(name, 0, MF_JVM_SIZE_OF_BLOCK);
	if (item == MF_JVM_ITEMS)
		return;
	mf_jvm_text(&tables->reader, word_in(tables, row, FIELD_TYPE), text);
	const char *last_word = strrchr(text, ' ');
	snprintf(tables->field_types[item], MF_JVM_TEXT_SIZE, "%s",
		 mf_starts_with(text, "const ") ? last_word + 1 : text);
	tables->layout->of[item] = (struct mf_jvm_entry){
		word_in(tables, row, int_in(tables, row, FIELD_IS_STATIC) ? FIELD_ADDRESS : FIELD_OFFSET),
		strchr(text, '*') || strcmp(text, "address") == 0 ? MF_WORD : 0,
		.exists = true,
	};
}

static void take_type(struct tables *tables, uint64_t row, const char *name)
{
	struct mf_jvm_entry *entries = tables->layout->of;
	uint64_t size = word_in(tables, row, TYPE_SIZE);
	enum mf_jvm_item sized = find_item(name, MF_JVM_SIZE_OF_BLOCK, MF_JVM_HAS_LINES);
	if (sized != MF_JVM_ITEMS)
		entries[sized] = (struct mf_jvm_entry){ size, .exists = true };
	if (!int_in(tables, row, TYPE_IS_INTEGER) || size > MF_WORD)
		return;
	for (enum mf_jvm_item item = 0; item < MF_JVM_SIZE_OF_BLOCK; item++) {
		if (strcmp(tables->field_types[item], name) == 0) {
			entries[item].width = (uint8_t)size;
			entries[item].is_signed = !int_in(tables, row, TYPE_IS_UNSIGNED);
		}
	}
}

static void take_constant(struct tables *tables, uint64_t row, const char *name)
{
	enum mf_jvm_item item = find_item(name, MF_JVM_HAS_LINES, MF_JVM_ITEMS);
	if (item != MF_JVM_ITEMS)
		tables->layout->of[item] = (struct mf_jvm_entry){ int_in(tables, row, CONSTANT_VALUE), .exists = true };
}

// A table's stride follows it among the exports, and then the column that has each row's name.
static void read_table(struct tables *tables, enum export table,
		       void (*take)(struct tables *tables, uint64_t row, const char *name))
{
	uint64_t row = tables->exports[table];
	uint64_t name;
	for (size_t i = 0; i < MAX_ROWS && (name = word_in(tables, row, table + 2)); i++) {
		char text[MF_JVM_TEXT_SIZE];
		mf_jvm_text(&tables->reader, name, text);
		take(tables, row, text);
		row += tables->exports[table + 1];
	}
}

struct mf_error *mf_jvm_read_layout(struct mf_snapshot *memory, struct mf_jvm_exports exports,
				    struct mf_jvm_layout *ret)
{
	*ret = (struct mf_jvm_layout){ 0 };
	struct tables tables = { .reader = { ret, memory, false }, .layout = ret };
	for (enum export each = 0; each < EXPORTS; each++) {
		uint64_t address = exports.find(exports.arg, mf_jvm_symbols[each]);
		if (!address)
			return mf_error_new(MF_UNSUPPORTED, "it does not export HotSpot's %s", mf_jvm_symbols[each]);
		tables.exports[each] = mf_jvm_word(&tables.reader, address);
	}
	read_table(&tables, FIELDS, take_field);
	read_table(&tables, TYPES, take_type);
	read_table(&tables, CONSTANTS, take_constant);
	// The dynamic linker may still be at work on the library.
	if (tables.reader.failed || !ret->of[MF_JVM_MAJOR].value)
		return mf_error_new(MF_GONE, "the JVM's tables cannot be read yet");
	for (enum mf_jvm_item item = 0; item < MF_JVM_ITEMS; item++)
		if (wanted[item].presence == ALWAYS && !ret->of[item].exists)
			return mf_error_new(MF_UNSUPPORTED, "its tables lack %s", mf_jvm_item_name(item));
	return NULL;
}

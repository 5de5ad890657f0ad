#include "runtime/hotspot/blobs.h"

#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/numbers.h"

#define MAX_REMEMBERED_SEGMENTS 262144
#define MAX_FRAME_WORDS MF_MIB
// A scope starts with three numbers: the scope that it is inlined into, its method, and its place in the bytecode.
#define SCOPE_START_SIZE (3 * MF_JVM_LONGEST_NUMBER)

static enum mf_blob_kind kind_of(const char *name)
{
	static const struct {
		const char *pattern;
		enum mf_blob_kind kind;
	} kinds[] = {
		{ "nmethod", MF_BLOB_METHOD },
		{ "native nmethod", MF_BLOB_WRAPPER },
		{ "* adapters", MF_BLOB_ADAPTER },
		{ "DeoptimizationBlob", MF_BLOB_DEOPTIMISER },
		{ "UncommonTrapBlob", MF_BLOB_DEOPTIMISER },
		{ "ExceptionBlob", MF_BLOB_EXCEPTION },
		{ "*forward_exception*", MF_BLOB_EXCEPTION },
		{ "*handle_exception_from_callee*", MF_BLOB_EXCEPTION },
		{ "StubRoutines*continuation*", MF_BLOB_CONTINUATION },
		{ "StubRoutines*", MF_BLOB_ROUTINES },
	};
	MF_EACH_IN(each, kinds)
		if (mf_matches_any(name, (const char *const[]){ each->pattern, NULL }))
			return each->kind;
	return MF_BLOB_OTHER;
}

// Some of an nmethod's tables left the code cache in JDK 23, and its metadata in 25.
static void read_nmethod(struct mf_jvm_reader *reader, struct mf_blob *blob)
{
	uint64_t at = blob->identity.address;
	bool is_split = mf_jvm_has(reader, MF_JVM_NMETHOD_IMMUTABLE_DATA);
	uint64_t tables = is_split ? mf_jvm_get(reader, at, MF_JVM_NMETHOD_IMMUTABLE_DATA) : at;
	blob->stubs = mf_jvm_get_place(reader, at, MF_JVM_NMETHOD_STUBS, at);
	blob->deopt_handlers[0] = mf_jvm_get_place(reader, at, MF_JVM_NMETHOD_DEOPT_HANDLER, at);
	blob->deopt_handlers[1] = mf_jvm_get_place(reader, at, MF_JVM_NMETHOD_HANDLE_DEOPT_HANDLER, at);
	blob->original_pc_slot = mf_jvm_get(reader, at, MF_JVM_NMETHOD_ORIGINAL_PC);
	blob->scopes = mf_jvm_get_place(reader, at, MF_JVM_NMETHOD_SCOPES, tables);
	blob->points.start = mf_jvm_get_place(reader, at, MF_JVM_NMETHOD_POINTS, tables);
	blob->points.end = is_split ? blob->scopes : mf_jvm_get_place(reader, at, MF_JVM_NMETHOD_DEPENDENCIES, at);
	if (mf_jvm_has(reader, MF_JVM_BLOB_MUTABLE_DATA))
		blob->metadata = mf_jvm_get(reader, at, MF_JVM_BLOB_MUTABLE_DATA) +
				 mf_jvm_get(reader, at, MF_JVM_BLOB_RELOCATION_SIZE);
	else
		blob->metadata = mf_jvm_get_place(reader, at, MF_JVM_NMETHOD_METADATA, is_split ? blob->code.end : at);
}

static struct mf_blob_identity read_identity(struct mf_jvm_reader *reader, uint64_t address,
					     char name[MF_JVM_TEXT_SIZE])
{
	struct mf_blob_identity identity = { address, mf_jvm_get(reader, address, MF_JVM_BLOB_SIZE),
					     .name = mf_jvm_get(reader, address, MF_JVM_BLOB_NAME) };
	reader->failed |= !mf_jvm_get(reader, address - mf_jvm_value(reader, MF_JVM_SIZE_OF_BLOCK), MF_JVM_BLOCK_USED);
	// The name's text is constant, and would only add to the evidence.
	mf_trail *trail = reader->memory->trail;
	reader->memory->trail = NULL;
	mf_jvm_text(reader, identity.name, name);
	reader->memory->trail = trail;
	if (kind_of(name) <= MF_BLOB_WRAPPER) {
		identity.method = mf_jvm_get(reader, address, MF_JVM_NMETHOD_METHOD);
		identity.compile_id = mf_jvm_get(reader, address, MF_JVM_NMETHOD_ID);
	}
	return identity;
}

static const struct mf_jit_label *own_label(struct mf_jvm *jvm, struct mf_snapshot *memory, struct mf_blob *blob,
					    const char *name)
{
	if (!mf_blob_is_nmethod(blob))
		return mf_jvm_stub_label(jvm, name);
	const struct mf_java_method *method = mf_jvm_method(jvm, memory, blob->identity.method);
	if (!method)
		return NULL;
	blob->sure_after = MF_MAX(blob->sure_after, method->sure_after);
	// What serves a method handle has no frame, and only jumps on.
	return blob->frame_size ?
		       mf_java_label(jvm, &(struct mf_source_place){ method->name, .file = method->file }, 1) :
		       mf_jvm_stub_label(jvm, method->name);
}

static void read_blob(struct mf_jvm *jvm, struct mf_snapshot *memory, uint64_t address, struct mf_blob *blob)
{
	struct mf_jvm_reader reader = { &jvm->layout, memory, false };
	char name[MF_JVM_TEXT_SIZE];
	mf_evidence_begin(&jvm->witnessing, memory);
	struct mf_blob_identity identity = read_identity(&reader, address, name);
	mf_evidence_end(&jvm->witnessing, memory, &blob->evidence);
	if (blob->label && !reader.failed && memcmp(&identity, &blob->identity, sizeof identity) == 0)
		return;
	if (blob->label)
		blob->sure_after = mf_now();
	mf_map_clear(&blob->labels, NULL);
	blob->identity = identity;
	blob->kind = kind_of(name);
	blob->code = (struct mf_span){ mf_jvm_get_place(&reader, address, MF_JVM_BLOB_CODE, address),
				       mf_jvm_get_place(&reader, address, MF_JVM_BLOB_DATA, address) };
	// A buffer of stubs may have them all in what it calls its data.
	if (!mf_blob_is_nmethod(blob))
		blob->code.end = address + identity.size;
	uint64_t words = mf_jvm_get(&reader, address, MF_JVM_BLOB_FRAME_WORDS);
	blob->frame_size = words < MAX_FRAME_WORDS ? words * MF_WORD : 0;
	if (mf_blob_is_nmethod(blob))
		read_nmethod(&reader, blob);
	blob->label = reader.failed ? NULL : own_label(jvm, memory, blob, name);
}

// Brings the record up to date, and tells whether the blob has code at the address.
static bool has_code_at(struct mf_jvm *jvm, struct mf_snapshot *memory, struct mf_blob *blob, uint64_t address)
{
	if (blob->checked_after != jvm->instants &&
	    !(blob->label && mf_evidence_holds(&jvm->witnessing, jvm->target, &blob->evidence)))
		read_blob(jvm, memory, blob->identity.address, blob);
	blob->checked_after = jvm->instants;
	jvm->sure_after = MF_MAX(jvm->sure_after, blob->sure_after);
	return blob->label && mf_span_holds(blob->code, address);
}

struct mf_blob *mf_jvm_blob(struct mf_jvm *jvm, struct mf_snapshot *memory, uint64_t address)
{
	const struct mf_jvm_heap *heap = mf_code_cache_heap(&jvm->code_cache, address);
	if (!heap)
		return NULL;
	uint64_t segment = address >> heap->segment_shift;
	struct mf_blob *blob = mf_map_get(&jvm->blobs_by_segment, segment);
	if (blob && has_code_at(jvm, memory, blob, address))
		return blob;
	// Whatever is here now has taken the place of that blob.
	uint64_t sure_after = blob ? blob->sure_after : 0;
	uint64_t start = mf_jvm_heap_find_blob(heap, &(struct mf_jvm_reader){ &jvm->layout, memory, false }, address);
	blob = start ? mf_map_get(&jvm->blobs, start) : NULL;
	if (!blob) {
		if (!start || !(blob = mf_calloc(1, sizeof *blob)) || !mf_map_put(&jvm->blobs, start, blob)) {
			free(blob);
			return NULL;
		}
		blob->identity.address = start;
		blob->checked_after = jvm->instants - 1;
	}
	blob->sure_after = MF_MAX(blob->sure_after, sure_after);
	return mf_map_put(&jvm->blobs_by_segment, segment, blob) && has_code_at(jvm, memory, blob, address) ? blob :
													      NULL;
}

// The offset of the innermost scope at `pc`, or 0. The points are in the order of their pcs.
static uint64_t find_scope(struct mf_jvm_reader *reader, const struct mf_blob *blob, uint64_t pc)
{
	uint64_t size = MF_MAX(mf_jvm_value(reader, MF_JVM_SIZE_OF_POINT), 1);
	int64_t wanted = (int64_t)(pc - blob->code.start);
	for (uint64_t low = 0, high = mf_span_size(blob->points) / size; low < high && !reader->failed;) {
		uint64_t middle = low + (high - low) / 2;
		uint64_t point = blob->points.start + middle * size;
		int64_t offset = (int64_t)mf_jvm_get(reader, point, MF_JVM_POINT_OFFSET);
		if (offset == wanted)
			return mf_jvm_get(reader, point, MF_JVM_POINT_SCOPE);
		if (offset < wanted)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

// Moves `scope` on to the one that it is inlined into, or to 0.
static bool read_scope(struct mf_jvm *jvm, struct mf_jvm_reader *reader, const struct mf_blob *blob, uint64_t *scope,
		       struct mf_source_place *ret)
{
	unsigned version = jvm->layout.version;
	unsigned char bytes[SCOPE_START_SIZE];
	struct mf_cursor cursor = { .data = bytes };
	// The last scope may end with its mapping.
	while (cursor.size < sizeof bytes &&
	       mf_snapshot_read(reader->memory, blob->scopes + *scope + cursor.size, bytes + cursor.size, 1))
		cursor.size++;
	*scope = mf_jvm_next_number(&cursor, version);
	// Methods count from 1. So do places, as 0 stands for the method's entry.
	uint64_t address =
		mf_jvm_word(reader, blob->metadata + (mf_jvm_next_number(&cursor, version) - UINT64_C(1)) * MF_WORD);
	uint32_t place = mf_jvm_next_number(&cursor, version);
	const struct mf_java_method *method =
		cursor.failed || reader->failed ? NULL : mf_jvm_method(jvm, reader->memory, address);
	if (!method || (!*scope && address != blob->identity.method))
		return false;
	*ret = (struct mf_source_place){ method->name, method->file,
					 .line = mf_java_method_line(method, version, place ? place - 1 : 0) };
	return true;
}

const struct mf_jit_label *mf_blob_exact_label(struct mf_jvm *jvm, struct mf_snapshot *memory, struct mf_blob *blob,
					       uint64_t pc)
{
	const struct mf_jit_label *label = mf_map_get(&blob->labels, pc);
	if (label || blob->kind != MF_BLOB_METHOD)
		return label;
	struct mf_jvm_reader reader = { &jvm->layout, memory, false };
	struct mf_source_place places[MF_JVM_MAX_INLINING];
	size_t count = 0;
	for (uint64_t scope = find_scope(&reader, blob, pc); scope; count++)
		if (count == MF_COUNT(places) || !read_scope(jvm, &reader, blob, &scope, &places[count]))
			return NULL;
	label = count ? mf_java_label(jvm, places, count) : NULL;
	return label && mf_map_put(&blob->labels, pc, (void *)label) ? label : NULL;
}

static void destroy_blob(void *record)
{
	struct mf_blob *blob = record;
	mf_map_free(&blob->labels, NULL);
	free(blob);
}

void mf_jvm_forget_blobs(struct mf_jvm *jvm)
{
	mf_map_free(&jvm->blobs_by_segment, NULL);
	mf_map_free(&jvm->blobs, destroy_blob);
}

void mf_jvm_trim_blobs(struct mf_jvm *jvm)
{
	if (jvm->blobs_by_segment.count + jvm->blobs.count > MAX_REMEMBERED_SEGMENTS)
		mf_jvm_forget_blobs(jvm);
}

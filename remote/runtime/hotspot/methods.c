#include "runtime/hotspot/methods.h"

#include "runtime/hotspot/numbers.h"

#define MAX_REMEMBERED_METHODS 65536
// A method has at most 64 kB of bytecode, and a few tables with as many rows.
#define MAX_BODY_SIZE (4 * MF_MIB)
// A line's record is one byte with both differences, or this byte and then two numbers.
enum { LONG_RECORD = 0xff, LINE_BITS = 3, LONGEST_RECORD = 1 + 2 * MF_JVM_LONGEST_NUMBER };

// To be freed. The JVM's UTF-8 has no NUL.
static char *read_symbol(struct mf_jvm_reader *reader, uint64_t symbol)
{
	size_t length = MF_MIN(mf_jvm_get(reader, symbol, MF_JVM_SYMBOL_LENGTH), MF_MAX_JIT_NAME);
	char *text = length ? mf_calloc(length + 1, 1) : NULL;
	if (text && mf_snapshot_read(reader->memory, symbol + mf_jvm_value(reader, MF_JVM_SYMBOL_TEXT), text, length) &&
	    strlen(text) == length)
		return text;
	free(text);
	reader->failed = true;
	return NULL;
}

static char *read_constant(struct mf_jvm_reader *reader, uint64_t pool, uint64_t index)
{
	reader->failed |= index >= mf_jvm_get(reader, pool, MF_JVM_POOL_LENGTH);
	return read_symbol(reader,
			   mf_jvm_word(reader, pool + mf_jvm_value(reader, MF_JVM_SIZE_OF_POOL) + index * MF_WORD));
}

// As Class.getName() has it: "java/util/Map" is "java.util.Map", and a hidden class's "Name+0x1f" is "Name/0x1f".
static void respell_class(char *name)
{
	for (char *at = name; *at; at++) {
		if (*at == '/')
			*at = '.';
		else if (mf_starts_with(at, "+0x"))
			*at = '/';
	}
}

// Gives the method's class.
static uint64_t read_names(struct mf_jvm_reader *reader, uint64_t body, struct mf_pool *strings,
			   struct mf_java_method *method)
{
	uint64_t pool = mf_jvm_get(reader, body, MF_JVM_BODY_POOL);
	uint64_t class = mf_jvm_get(reader, pool, MF_JVM_POOL_CLASS);
	uint64_t source = mf_jvm_has(reader, MF_JVM_POOL_SOURCE) ? mf_jvm_get(reader, pool, MF_JVM_POOL_SOURCE) :
								   mf_jvm_get(reader, class, MF_JVM_CLASS_SOURCE);
	char *class_name = read_symbol(reader, mf_jvm_get(reader, class, MF_JVM_CLASS_NAME));
	char *name = read_constant(reader, pool, mf_jvm_get(reader, body, MF_JVM_BODY_NAME));
	if (class_name && name) {
		respell_class(class_name);
		method->name = mf_pool_format(strings, "%s.%s", class_name, name);
	}
	// A class that was redefined has that index for its new pool, and a file's name may be empty.
	struct mf_jvm_reader optional = *reader;
	char *file = source ? read_constant(&optional, pool, source) : NULL;
	method->file = file ? mf_pool_string(strings, file) : NULL;
	free(file);
	free(name);
	free(class_name);
	return class;
}

// Likewise. The method has no name if it cannot be read.
static uint64_t read_method(struct mf_jvm_reader *reader, uint64_t address, struct mf_pool *strings,
			    struct mf_java_method *method)
{
	uint64_t body = mf_jvm_get(reader, address, MF_JVM_METHOD_BODY);
	uint64_t size = mf_jvm_get(reader, body, MF_JVM_BODY_WORDS) * MF_WORD;
	uint64_t code = mf_jvm_value(reader, MF_JVM_SIZE_OF_BODY);
	uint64_t lines = code + mf_jvm_get(reader, body, MF_JVM_BODY_CODE_SIZE);
	bool has_lines = mf_jvm_get(reader, body, MF_JVM_BODY_FLAGS) & mf_jvm_value(reader, MF_JVM_HAS_LINES);
	method->name = NULL;
	method->bytecode = (struct mf_span){ body + code, body + lines };
	// Other tables follow that of the lines, which has at most a record for each byte of code.
	size_t length = has_lines ? MF_MIN(size - lines, (lines - code + 1) * LONGEST_RECORD) : 0;
	if (reader->failed || size > MAX_BODY_SIZE || lines > size || !mf_vec_reserve(&method->lines, length) ||
	    (length && !mf_snapshot_read(reader->memory, body + lines, method->lines.items, length)))
		return 0;
	method->lines.count = length;
	return read_names(reader, body, strings, method);
}

static void destroy_method(void *record)
{
	struct mf_java_method *method = record;
	mf_vec_free(&method->lines);
	free(method);
}

void mf_jvm_forget_methods(struct mf_jvm *jvm)
{
	mf_map_free(&jvm->methods, destroy_method);
}

static void read_anew(struct mf_jvm *jvm, struct mf_snapshot *memory, uint64_t address, struct mf_java_method *method)
{
	struct mf_jvm_reader reader = { &jvm->layout, memory, false };
	const char *old_name = method->name;
	mf_evidence_begin(&jvm->witnessing, memory);
	uint64_t class = read_method(&reader, address, jvm->strings, method);
	mf_evidence_end(&jvm->witnessing, memory, &method->evidence);
	jvm->unloading.has_seen_reuse |= old_name && method->name != old_name;
	if (method->name && method->name != old_name)
		method->sure_after = mf_jvm_method_sure_after(&jvm->unloading, mf_jvm_read_present(jvm),
							      mf_jvm_get(&reader, class, MF_JVM_CLASS_LOADER));
}

const struct mf_java_method *mf_jvm_method(struct mf_jvm *jvm, struct mf_snapshot *memory, uint64_t address)
{
	if (jvm->methods.count > MAX_REMEMBERED_METHODS)
		mf_jvm_forget_methods(jvm);
	struct mf_java_method *method = mf_map_get(&jvm->methods, address);
	if (!method && (!(method = mf_calloc(1, sizeof *method)) || !mf_map_put(&jvm->methods, address, method))) {
		free(method);
		return NULL;
	}
	if (!method->name || (method->checked_after != jvm->instants &&
			      !mf_evidence_holds(&jvm->witnessing, jvm->target, &method->evidence)))
		read_anew(jvm, memory, address, method);
	jvm->sure_after = MF_MAX(jvm->sure_after, method->sure_after);
	method->checked_after = jvm->instants;
	return method->name ? method : NULL;
}

// The records are in no order.
int mf_java_method_line(const struct mf_java_method *method, unsigned version, uint64_t offset)
{
	struct mf_cursor cursor = { .data = method->lines.items, .size = method->lines.count };
	struct line_start {
		uint32_t offset, line;
	} at = { 0 }, best = { 0 };
	for (uint8_t record; (record = mf_cursor_byte(&cursor));) {
		at.offset += record == LONG_RECORD ? mf_jvm_next_difference(&cursor, version) : record >> LINE_BITS;
		at.line +=
			record == LONG_RECORD ? mf_jvm_next_difference(&cursor, version) : record % (1U << LINE_BITS);
		if (at.offset <= offset && at.offset >= best.offset)
			best = at;
		if (at.offset == offset)
			break;
	}
	// A class file has 16 bits for a line.
	return cursor.failed || best.line > UINT16_MAX ? 0 : (int)best.line;
}

static const struct mf_jit_label *make_label(struct mf_jvm *jvm, const char *language,
					     const struct mf_source_place *places, size_t count)
{
	union {
		struct mf_jit_label label;
		char bytes[sizeof(struct mf_jit_label) + MF_JVM_MAX_INLINING * sizeof *places];
	} draft;
	// Zeroed and filled field by field, since the pool compares the padding too.
	size_t size = sizeof draft.label + count * sizeof *places;
	memset(&draft, 0, size);
	draft.label.language = language;
	draft.label.count = count;
	for (size_t i = 0; i < count; i++) {
		draft.label.places[i].function = places[i].function;
		draft.label.places[i].file = places[i].file;
		draft.label.places[i].line = places[i].line;
	}
	return mf_pool_bytes(jvm->strings, &draft, size);
}

const struct mf_jit_label *mf_java_label(struct mf_jvm *jvm, const struct mf_source_place *places, size_t count)
{
	return make_label(jvm, MF_JAVA, places, count);
}

const struct mf_jit_label *mf_jvm_stub_label(struct mf_jvm *jvm, const char *name)
{
	return make_label(jvm, NULL, &(struct mf_source_place){ .function = mf_pool_string(jvm->strings, name) }, 1);
}

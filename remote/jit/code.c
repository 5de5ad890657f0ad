#include "jit/code.h"

#include "base/util.h"
#include "elf/demangle.h"

#define ABI_TAG "[abi:"

struct mf_jit_details *mf_jit_details_create(void)
{
	struct mf_jit_details *details = mf_calloc(1, sizeof *details);
	if (details)
		details->references = 1;
	return details;
}

void mf_jit_details_release(struct mf_jit_details *details)
{
	if (!details || --details->references)
		return;
	mf_map_free(&details->epilogue_rules, free);
	mf_map_free(&details->rules, free);
	mf_map_free(&details->labels, NULL);
	mf_vec_free(&details->files);
	mf_vec_free(&details->lines);
	mf_lines_free(&details->dwarf);
	mf_vec_free(&details->symbols.list);
	mf_cfi_free(&details->cfi);
	mf_image_close(&details->object);
	free(details);
}

struct mf_jit_code *mf_jit_code_create(struct mf_span span, const char *name, size_t name_length,
				       struct mf_jit_details *details)
{
	name_length = MF_MIN(name_length, MF_MAX_JIT_NAME);
	struct mf_jit_code *code = mf_malloc(sizeof *code + name_length + 1);
	if (!code)
		return NULL;
	*code = (struct mf_jit_code){ .span = span, .details = details };
	memcpy(code->name, name, name_length);
	code->name[name_length] = '\0';
	if (details)
		details->references++;
	return code;
}

void mf_jit_code_destroy(struct mf_jit_code *code)
{
	mf_jit_details_release(code->details);
	free(code);
}

const struct mf_fde *mf_jit_code_find_fde(const struct mf_jit_code *code, uint64_t address)
{
	return code->details ? mf_span_find(&code->details->cfi.fdes, address - code->bias) : NULL;
}

// Only a mangled name is touched, as other names may hold what looks like a symbol's suffix. numba names a wrapper
// "cfunc._Z...", and puts a serial number and its compiler's flags into ABI tags.
static const char *readable_name(struct mf_pool *strings, const char *name)
{
	const char *after_prefix = strstr(name, "._ZN");
	const char *mangled = mf_starts_with(name, "_Z") || mf_starts_with(name, "_R") ? name :
			      after_prefix					       ? after_prefix + 1 :
											 NULL;
	if (!mangled)
		return mf_pool_string(strings, name);
	const char *demangled = mf_demangle(strings, mangled);
	char *copy = demangled ? mf_format("%.*s%s", (int)(mangled - name), name, demangled) : NULL;
	if (!copy)
		return NULL;
	for (char *tag, *end; (tag = strstr(copy, ABI_TAG)) && (end = strchr(tag, ']'));)
		memmove(tag, end + 1, strlen(end + 1) + 1);
	name = mf_pool_string(strings, copy);
	free(copy);
	return name;
}

static void read_dwarf(struct mf_jit_details *details)
{
	details->dwarf_was_read = true;
	// Given such a link, libdw would open a file of the target's choosing.
	GElf_Shdr header;
	Dwarf *dwarf = mf_image_section(&details->object, ".gnu_debugaltlink", &header) ?
			       NULL :
			       mf_dwarf_open(&details->object);
	if (dwarf)
		mf_lines_init(&details->dwarf, dwarf);
}

static size_t find_places(struct mf_jit_details *details, uint64_t address,
			  struct mf_source_place places[MF_MAX_INLINE_DEPTH])
{
	if (details->object.elf && !details->dwarf_was_read)
		read_dwarf(details);
	const struct mf_jit_line *line = mf_span_find(&details->lines, address);
	if (line)
		places[0] = (struct mf_source_place){ .file = details->files.items + line->file, .line = line->line };
	size_t count = mf_lines_find(&details->dwarf, address, places);
	count += !count;
	const struct mf_symbol *symbol = mf_span_find(&details->symbols.list, address);
	if (symbol)
		places[count - 1].function = symbol->name;
	return count;
}

static const struct mf_jit_label *make_label(struct mf_jit_code *code, uint64_t address, struct mf_pool *strings)
{
	struct mf_source_place found[MF_MAX_INLINE_DEPTH];
	found[0] = (struct mf_source_place){ 0 };
	size_t count = code->details ? find_places(code->details, address, found) : 1;
	if (code->name[0])
		found[count - 1].function = code->name;
	if (count == 1 && !found[0].function && !found[0].file)
		return NULL;

	// Zeroed, since the pool compares the padding too.
	size_t size = sizeof(struct mf_jit_label) + count * sizeof *found;
	struct mf_jit_label *draft = mf_calloc(1, size);
	if (!draft)
		return NULL;
	draft->count = count;
	for (size_t i = 0; i < count; i++) {
		draft->places[i].function = found[i].function ? readable_name(strings, found[i].function) : NULL;
		draft->places[i].file = found[i].file ? mf_pool_string(strings, found[i].file) : NULL;
		draft->places[i].line = found[i].line;
	}
	const struct mf_jit_label *label = mf_pool_bytes(strings, draft, size);
	free(draft);
	return label;
}

const struct mf_jit_label *mf_jit_code_label(struct mf_jit_code *code, uint64_t address, struct mf_pool *strings)
{
	address -= code->bias;
	const struct mf_jit_label *label = code->details ? mf_map_get(&code->details->labels, address) : NULL;
	if (label)
		return label;
	label = make_label(code, address, strings);
	if (label && code->details)
		mf_map_put(&code->details->labels, address, (void *)label);
	return label;
}

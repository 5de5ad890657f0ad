#include "runtime/cpython/records.h"

#include "runtime/cpython/members.h"
#include "runtime/cpython/tables.h"

#include <limits.h>

struct flag_names {
	struct mf_objects objects;
	struct mf_spelling *out;
	uint64_t unnamed; // bits
	bool has_any;
};

static bool add_flag_name(struct mf_dict_entry member, void *arg)
{
	struct flag_names *names = arg;
	int64_t value;
	if (mf_read_int64(names->objects, mf_heap_member(names->objects.heap, member.value, "_value_"), &value) &&
	    __builtin_popcountll((uint64_t)value) == 1 && names->unnamed & (uint64_t)value) {
		mf_spell(names->out, names->has_any ? "|" : ".");
		mf_spell_name(names->objects.heap, member.key, names->out);
		names->unnamed &= ~(uint64_t)value;
		names->has_any = true;
	}
	return names->unnamed;
}

// Before 3.11, a combination of flags has no name. It gets the one that 3.11 would give it.
static void spell_flag_names(struct mf_objects objects, uint64_t object, uint64_t value, struct mf_spelling *out)
{
	struct mf_heap heap = objects.heap;
	int64_t bits;
	if (!mf_read_int64(objects, value, &bits) || bits <= 0)
		return;
	struct flag_names names = { objects, out, (uint64_t)bits, false };
	uint64_t namespace = mf_heap_field(heap, mf_heap_type_of(heap, object), MF_TP_DICT);
	mf_heap_each_entry(heap, mf_heap_dict_get(heap, namespace, "_member_map_"), add_flag_name, &names);
	if (names.has_any && names.unnamed)
		mf_spell_format(out, "|%llu", (unsigned long long)names.unnamed);
}

bool mf_repr_enum(struct mf_objects objects, uint64_t object, struct mf_nested nested, struct mf_spelling *out)
{
	struct mf_heap heap = objects.heap;
	uint64_t name = mf_heap_member(heap, object, "_name_");
	uint64_t value = mf_heap_member(heap, object, "_value_");
	if (!name || !value)
		return false;
	mf_spell_format(out, "<%s", mf_note_on(objects, object)->name);
	if (mf_kind_of(objects, name) == MF_KIND_NONE) {
		spell_flag_names(objects, object, value, out);
	} else {
		mf_spell(out, ".");
		if (!mf_spell_name(heap, name, out))
			return false;
	}
	mf_spell(out, ": ");
	nested.repr(nested.outer, value);
	mf_spell(out, ">");
	return true;
}

bool mf_repr_uuid(struct mf_objects objects, uint64_t object, struct mf_spelling *out)
{
	static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
	enum { HEX_BITS = 4, HEX_MASK = 0xf };
	mf_magnitude number;
	bool is_negative;
	if (!mf_read_int(objects, mf_heap_member(objects.heap, object, "int"), &number, &is_negative) || is_negative)
		return false;
	char text[sizeof form] = "";
	for (size_t i = strlen(form); i-- > 0;) {
		text[i] = (char)(form[i] == '-' ? '-' : "0123456789abcdef"[number & HEX_MASK]);
		number >>= form[i] == '-' ? 0 : HEX_BITS;
	}
	mf_spell_format(out, "%s('%s')", mf_note_on(objects, object)->name, text);
	return true;
}

// Code points.
struct path {
	size_t length;
	uint32_t points[PATH_MAX];
};

static bool append(struct path *path, uint32_t point)
{
	if (path->length == MF_COUNT(path->points))
		return false;
	path->points[path->length++] = point;
	return true;
}

// As posixpath.join: an absolute segment replaces all before it.
static bool join(struct mf_objects objects, uint64_t segment, struct path *path)
{
	struct mf_heap heap = objects.heap;
	struct mf_text text;
	if (mf_kind_of(objects, segment) != MF_KIND_STR || mf_heap_field(heap, segment, MF_OB_SIZE) >= PATH_MAX ||
	    !mf_heap_locate_string(heap, segment, &text))
		return false;
	size_t width = text.width ? text.width : 1;
	for (size_t at = 0; at < text.size; at += width) {
		uint32_t point = 0;
		if (!mf_snapshot_read(heap.memory, text.address + at, &point, width))
			return false;
		if (!at && point == '/')
			path->length = 0;
		bool needs_slash = !at && path->length && path->points[path->length - 1] != '/';
		if ((needs_slash && !append(path, '/')) || !append(path, point))
			return false;
	}
	return true;
}

// As pathlib: empty names and "." go, ".." stays, and so do exactly two slashes at the start.
static void normalise(struct path *path)
{
	uint32_t *points = path->points;
	size_t at = 0;
	while (at < path->length && points[at] == '/')
		at++;
	size_t root = at > 2 ? 1 : at;
	size_t length = root;
	for (size_t end = at; at < path->length; at = ++end) {
		while (end < path->length && points[end] != '/')
			end++;
		if (end == at || (end == at + 1 && points[at] == '.'))
			continue;
		if (length > root)
			points[length++] = '/';
		memmove(points + length, points + at, (end - at) * sizeof *points);
		length += end - at;
	}
	if (!length)
		points[length++] = '.';
	path->length = length;
}

// To 3.11 a path keeps its parsed parts. From 3.12 it keeps the segments that it was given, and parses them on demand.
static bool read_path(struct mf_objects objects, uint64_t object, struct path *ret)
{
	struct mf_heap heap = objects.heap;
	uint64_t segments = mf_heap_member(heap, object, "_raw_paths");
	segments = segments ? segments : mf_heap_member(heap, object, "_parts");
	uint64_t count = mf_heap_field(heap, segments, MF_OB_SIZE);
	if (mf_kind_of(objects, segments) != MF_KIND_LIST || count > PATH_MAX)
		return false;
	uint64_t items = mf_heap_field(heap, segments, MF_LIST_ITEMS);
	ret->length = 0;
	for (uint64_t i = 0; i < count; i++)
		if (!join(objects, mf_heap_word(heap, items + i * MF_WORD), ret))
			return false;
	normalise(ret);
	return true;
}

bool mf_repr_path(struct mf_objects objects, uint64_t object, struct mf_spelling *out)
{
	struct path path;
	if (mf_heap_is_instance(objects.heap, object, "PureWindowsPath") || !read_path(objects, object, &path))
		return false;
	size_t shown = MF_MIN(path.length, out->max_string);
	mf_spell_format(out, "%s(", mf_note_on(objects, object)->name);
	mf_spell_string(out, (const unsigned char *)path.points, shown * sizeof *path.points, sizeof *path.points);
	mf_spell_rest(out, path.length - shown);
	mf_spell(out, ")");
	return true;
}

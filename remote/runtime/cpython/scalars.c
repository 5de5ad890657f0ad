#include "runtime/cpython/scalars.h"

#include "runtime/cpython/tables.h"

#include <inttypes.h>
#include <limits.h>

// Counted from the end of the object header.
enum { LONG_DIGITS = 8, BYTEARRAY_START = 24 };
// From 3.12 an int's size is a tag: its sign, a spare bit, and the number of digits.
enum { LONG_TAG_SIGN = 3, LONG_TAG_NEGATIVE = 2, LONG_TAG_BITS = 3 };

bool mf_heap_read_body(struct mf_heap heap, uint64_t object, size_t offset, void *ret, size_t size)
{
	return mf_snapshot_read(heap.memory, object + heap.layout->object.size + offset, ret, size);
}

struct long_size {
	uint64_t digits;
	bool is_negative;
};

static struct long_size size_of_long(struct mf_heap heap, uint64_t object)
{
	uint64_t size = mf_heap_field(heap, object, MF_OB_SIZE);
	if (heap.layout->version >= MF_PYTHON(3, 12))
		return (struct long_size){ size >> LONG_TAG_BITS, (size & LONG_TAG_SIGN) == LONG_TAG_NEGATIVE };
	return (struct long_size){ (int64_t)size < 0 ? -size : size, (int64_t)size < 0 };
}

bool mf_is_true(struct mf_heap heap, uint64_t boolean)
{
	return size_of_long(heap, boolean).digits > 0;
}

bool mf_read_int(struct mf_objects objects, uint64_t object, mf_magnitude *ret, bool *is_negative)
{
	enum { BITS = sizeof *ret * CHAR_BIT };
	enum mf_kind kind = mf_kind_of(objects, object);
	if (kind == MF_KIND_SMALL_INT) {
		uint64_t word = mf_heap_field(objects.heap, object, 0);
		*is_negative = (int64_t)word < 0;
		word = *is_negative ? -word : word;
		*ret = word;
		return true;
	}
	struct long_size size = size_of_long(objects.heap, object);
	uint32_t digits[BITS / MF_INTEGER_DIGIT_BITS + 1];
	if (kind != MF_KIND_INT || size.digits > MF_COUNT(digits) ||
	    !mf_heap_read_body(objects.heap, object, LONG_DIGITS, digits, size.digits * sizeof *digits))
		return false;
	*is_negative = size.is_negative;
	*ret = 0;
	for (size_t i = size.digits; i-- > 0;) {
		if (*ret >> (BITS - MF_INTEGER_DIGIT_BITS))
			return false;
		*ret = *ret << MF_INTEGER_DIGIT_BITS | digits[i];
	}
	return true;
}

bool mf_read_int64(struct mf_objects objects, uint64_t object, int64_t *ret)
{
	mf_magnitude magnitude;
	bool is_negative;
	if (!mf_read_int(objects, object, &magnitude, &is_negative) || magnitude > INT64_MAX)
		return false;
	*ret = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
	return true;
}

static bool repr_long(struct mf_heap heap, uint64_t object, struct mf_spelling *out)
{
	struct long_size size = size_of_long(heap, object);
	uint32_t digits[MF_MAX_INTEGER_DIGITS];
	if (size.digits > MF_MAX_INTEGER_DIGITS) {
		uint32_t top;
		if (!mf_heap_read_body(heap, object + (size.digits - 1) * sizeof top, LONG_DIGITS, &top, sizeof top) ||
		    !top)
			return false;
		uint64_t bits = (size.digits - 1) * MF_INTEGER_DIGIT_BITS;
		for (; top; top >>= 1)
			bits++;
		mf_spell_format(out, "<%sint of %" PRIu64 " bits>", size.is_negative ? "negative " : "", bits);
		return true;
	}
	if (!mf_heap_read_body(heap, object, LONG_DIGITS, digits, size.digits * sizeof *digits))
		return false;
	mf_spell_integer(out, digits, size.digits, size.is_negative);
	mf_spell(out, heap.layout->version == MF_PYTHON(2, 7) ? "L" : "");
	return true;
}

// `text.size` is ignored.
static bool repr_text(struct mf_heap heap, const char *prefix, struct mf_text text, uint64_t length,
		      struct mf_spelling *out)
{
	size_t shown = MF_MIN(length, out->max_string);
	size_t size = shown * (text.width ? text.width : 1);
	unsigned char *contents = (int64_t)length < 0 ? NULL : mf_malloc(size + 1);
	bool is_read = contents && mf_snapshot_read(heap.memory, text.address, contents, size);
	if (is_read) {
		mf_spell(out, prefix);
		mf_spell_string(out, contents, size, text.width);
		mf_spell_rest(out, length - shown);
	}
	free(contents);
	return is_read;
}

// Strings and bytes all keep their length where other objects have their size.
static bool repr_string(struct mf_heap heap, uint64_t object, enum mf_kind kind, struct mf_spelling *out)
{
	uint64_t length = mf_heap_field(heap, object, MF_OB_SIZE);
	struct mf_text text = { .address = object + heap.layout->bytes.data };
	if (kind == MF_KIND_STR)
		return (!heap.layout->unicode.state || mf_heap_locate_string(heap, object, &text)) &&
		       repr_text(heap, "", text, length, out);
	if (kind == MF_KIND_BYTES)
		return repr_text(heap, "b", text, length, out);
	text.address = mf_heap_field(heap, object, BYTEARRAY_START);
	bool is_read = repr_text(heap, "bytearray(b", text, length, out);
	mf_spell(out, is_read ? ")" : "");
	return is_read;
}

bool mf_spell_name(struct mf_heap heap, uint64_t string, struct mf_spelling *out)
{
	char *name = mf_heap_read_string(heap, string);
	if (name)
		mf_spell(out, name);
	free(name);
	return name != NULL;
}

static bool repr_type(struct mf_objects objects, uint64_t type, struct mf_spelling *out)
{
	const char *name = mf_note_on_type(objects, type)->name;
	uint64_t module =
		strchr(name, '.') ?
			0 :
			mf_heap_dict_get(objects.heap, mf_heap_field(objects.heap, type, MF_TP_DICT), "__module__");
	mf_spell(out, "<class '");
	if (mf_spell_name(objects.heap, module, out))
		mf_spell(out, ".");
	struct mf_heap heap = objects.heap;
	if (!module || !heap.layout->heap_type.qualname ||
	    !mf_spell_name(heap, mf_heap_field(heap, type, heap.layout->heap_type.qualname), out))
		mf_spell(out, name);
	mf_spell(out, "'>");
	return *name;
}

static bool repr_named(struct mf_heap heap, uint64_t object, enum mf_kind kind, struct mf_spelling *out)
{
	bool is_module = kind == MF_KIND_MODULE;
	mf_spell(out, is_module ? "<module '" : "<function ");
	bool is_read = mf_spell_name(
		heap, is_module ? mf_heap_attribute(heap, object, "__name__") : mf_heap_function_qualname(heap, object),
		out);
	mf_spell_format(out, is_module ? "'>" : " at 0x%" PRIx64 ">", object);
	return is_read;
}

static bool repr_inexact(struct mf_heap heap, uint64_t object, bool is_complex, struct mf_spelling *out)
{
	double parts[2];
	if (!mf_heap_read_body(heap, object, 0, parts, (1U + is_complex) * sizeof *parts))
		return false;
	if (is_complex)
		mf_spell_complex(out, parts[0], parts[1]);
	else
		mf_spell_float(out, parts[0]);
	return true;
}

bool mf_repr_scalar(struct mf_objects objects, uint64_t object, enum mf_kind kind, struct mf_spelling *out)
{
	struct mf_heap heap = objects.heap;
	switch (kind) {
	case MF_KIND_NONE:
	case MF_KIND_ELLIPSIS:
		mf_spell(out, kind == MF_KIND_NONE ? "None" : "Ellipsis");
		return true;
	case MF_KIND_BOOL:
		mf_spell(out, mf_is_true(heap, object) ? "True" : "False");
		return true;
	case MF_KIND_SMALL_INT:
		mf_spell_format(out, "%" PRId64, (int64_t)mf_heap_field(heap, object, 0));
		return true;
	case MF_KIND_INT:
		return repr_long(heap, object, out);
	case MF_KIND_FLOAT:
	case MF_KIND_COMPLEX:
		return repr_inexact(heap, object, kind == MF_KIND_COMPLEX, out);
	case MF_KIND_STR:
	case MF_KIND_BYTES:
	case MF_KIND_BYTEARRAY:
		return repr_string(heap, object, kind, out);
	case MF_KIND_TYPE:
		return repr_type(objects, object, out);
	case MF_KIND_FUNCTION:
	case MF_KIND_MODULE:
		return repr_named(heap, object, kind, out);
	default:
		return false;
	}
}

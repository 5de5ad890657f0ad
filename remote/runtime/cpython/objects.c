#include "runtime/cpython/objects.h"

#include "runtime/literals.h"

#define MAX_BYTES_SIZE (16 * MF_MIB)

bool mf_heap_type_is_named(struct mf_heap heap, uint64_t type, const char *name)
{
	return mf_snapshot_equals(heap.memory, mf_heap_field(heap, type, MF_TP_NAME), name, strlen(name) + 1);
}

bool mf_heap_is_instance(struct mf_heap heap, uint64_t object, const char *type_name)
{
	uint64_t type = mf_heap_type_of(heap, object);
	for (int depth = 0; type && depth < MF_MAX_BASES; depth++, type = mf_heap_field(heap, type, MF_TP_BASE))
		if (mf_heap_type_is_named(heap, type, type_name))
			return true;
	return false;
}

bool mf_heap_locate_bytes(struct mf_heap heap, uint64_t object, struct mf_text *ret)
{
	*ret = (struct mf_text){ .address = object + heap.layout->bytes.data };
	return mf_snapshot_word(heap.memory, object + heap.layout->bytes.size, &ret->size) &&
	       ret->size <= MAX_BYTES_SIZE;
}

bool mf_heap_locate_string(struct mf_heap heap, uint64_t object, struct mf_text *ret)
{
	const struct mf_cpython_layout *layout = heap.layout;
	if (!layout->unicode.state) {
		bool found = mf_heap_locate_bytes(heap, object, ret);
		ret->size = MF_MIN(ret->size, MF_MAX_STRING_LENGTH);
		return found;
	}
	uint32_t state;
	uint64_t length;
	if (!mf_snapshot_read(heap.memory, object + layout->unicode.state, &state, sizeof state) ||
	    !mf_snapshot_word(heap.memory, object + layout->unicode.length, &length))
		return false;
	state >>= layout->unicode.kind_bit;
	ret->width = state & MF_STRING_KIND;
	ret->size = MF_MIN(length, MF_MAX_STRING_LENGTH) * ret->width;
	if (!(state & MF_STRING_COMPACT))
		ret->address = mf_heap_word(heap, object + layout->unicode.compact_size);
	else
		ret->address =
			object + (state & MF_STRING_ASCII ? layout->unicode.ascii_size : layout->unicode.compact_size);
	return ret->width == sizeof(uint8_t) || ret->width == sizeof(uint16_t) || ret->width == sizeof(uint32_t);
}

bool mf_text_is(struct mf_snapshot *memory, struct mf_text text, const char *ascii)
{
	return text.size == strlen(ascii) && mf_snapshot_equals(memory, text.address, ascii, text.size);
}

bool mf_heap_string_is(struct mf_heap heap, uint64_t object, const char *ascii)
{
	struct mf_text text;
	return mf_heap_locate_string(heap, object, &text) && mf_text_is(heap.memory, text, ascii);
}

char *mf_text_to_utf8(struct mf_text text, const unsigned char *contents)
{
	if (!text.width)
		return mf_strndup((const char *)contents, text.size);
	char *utf8 = mf_malloc(text.size / text.width * MF_MAX_UTF8_LENGTH + 1);
	if (!utf8)
		return NULL;
	size_t length = 0;
	for (size_t at = 0; at < text.size; at += text.width) {
		uint32_t point = contents[at];
		if (text.width > 1)
			memcpy(&point, contents + at, text.width);
		length += mf_encode_utf8(point, utf8 + length);
	}
	utf8[length] = '\0';
	return utf8;
}

char *mf_heap_read_string(struct mf_heap heap, uint64_t object)
{
	unsigned char contents[MF_MAX_STRING_LENGTH * sizeof(uint32_t)];
	struct mf_text text;
	if (!mf_heap_has_flag(heap, object,
			      heap.layout->unicode.state ? MF_TPFLAGS_UNICODE_SUBCLASS : MF_TPFLAGS_BYTES_SUBCLASS) ||
	    !mf_heap_locate_string(heap, object, &text) ||
	    !mf_snapshot_read(heap.memory, text.address, contents, text.size))
		return NULL;
	return mf_text_to_utf8(text, contents);
}

bool mf_heap_read_c_string(struct mf_heap heap, uint64_t address, char *ret, size_t size)
{
	for (size_t i = 0; i < size - 1; i++) {
		if (!mf_snapshot_read(heap.memory, address + i, &ret[i], 1))
			return false;
		if (!ret[i])
			return true;
	}
	ret[size - 1] = '\0';
	return true;
}

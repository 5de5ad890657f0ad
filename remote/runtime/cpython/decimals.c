#include "runtime/cpython/decimals.h"

#include "runtime/cpython/members.h"

#include <inttypes.h>
#include <stdio.h>

#define DIGITS_PER_WORD 19
#define MAX_WORDS 52
// libmpdec's exponents stay below this, which also keeps our sums from overflowing.
#define MAX_EXPONENT (INT64_MAX / 2)

enum { DECIMAL_NUMBER = 8 }; // counted from the end of the object header
enum { IS_NEGATIVE = 1, IS_INFINITE = 2, IS_NAN = 4, IS_SIGNALLING = 8 };

// libmpdec's mpd_t. The words have the lowest digits first.
struct number {
	uint8_t flags;
	int64_t exponent, digit_count;
	uint64_t word_count, capacity, words;
};

struct decimal {
	unsigned flags;
	int64_t exponent;
	char digits[MAX_WORDS * DIGITS_PER_WORD + 1];
};

static bool read_native(struct mf_heap heap, uint64_t object, struct decimal *ret)
{
	struct number number;
	uint64_t words[MAX_WORDS];
	if (!mf_heap_read_body(heap, object, DECIMAL_NUMBER, &number, sizeof number) || number.word_count > MAX_WORDS ||
	    !mf_snapshot_read(heap.memory, number.words, words, number.word_count * MF_WORD))
		return false;
	ret->flags = number.flags;
	ret->exponent = number.exponent;
	size_t length = 0;
	for (size_t i = number.word_count; i-- > 0 && length < sizeof ret->digits;)
		length += (size_t)snprintf(ret->digits + length, sizeof ret->digits - length, "%0*" PRIu64,
					   length ? DIGITS_PER_WORD : 1, words[i]);
	return length < sizeof ret->digits && (int64_t)length == number.digit_count;
}

// Its exponent is a letter if it is no finite number.
static bool read_pure(struct mf_objects objects, uint64_t object, struct decimal *ret)
{
	struct mf_heap heap = objects.heap;
	uint64_t exponent = mf_heap_member(heap, object, "_exp");
	ret->flags = mf_heap_string_is(heap, exponent, "F") ? IS_INFINITE :
		     mf_heap_string_is(heap, exponent, "n") ? IS_NAN :
		     mf_heap_string_is(heap, exponent, "N") ? IS_SIGNALLING :
							      0;
	int64_t sign;
	if (!mf_read_int64(objects, mf_heap_member(heap, object, "_sign"), &sign) ||
	    (!ret->flags && !mf_read_int64(objects, exponent, &ret->exponent)))
		return false;
	ret->flags |= sign ? IS_NEGATIVE : 0;
	char *digits = mf_heap_read_string(heap, mf_heap_member(heap, object, "_int"));
	bool is_read = digits && strlen(digits) < sizeof ret->digits && !digits[strspn(digits, "0123456789")];
	if (is_read)
		memcpy(ret->digits, digits, strlen(digits) + 1);
	free(digits);
	return is_read;
}

// The "scientific string" of the General Decimal Arithmetic.
static void spell_finite(const struct decimal *decimal, struct mf_spelling *out)
{
	static const char most_zeros[] = "00000";
	const char *digits = decimal->digits;
	int64_t whole = decimal->exponent + (int64_t)strlen(digits);
	if (decimal->exponent > 0 || whole < -(int64_t)strlen(most_zeros))
		mf_spell_format(out, "%c%s%sE%+" PRId64, digits[0], digits[1] ? "." : "", digits + 1, whole - 1);
	else if (whole <= 0)
		mf_spell_format(out, "0.%.*s%s", (int)-whole, most_zeros, digits);
	else
		mf_spell_format(out, "%.*s%s%s", (int)whole, digits, decimal->exponent ? "." : "", digits + whole);
}

bool mf_repr_decimal(struct mf_objects objects, uint64_t object, struct mf_spelling *out)
{
	const struct mf_type_note *type = mf_note_on(objects, object);
	struct decimal decimal = { 0 };
	if (!(type->kind == MF_KIND_DECIMAL ? read_native(objects.heap, object, &decimal) :
					      read_pure(objects, object, &decimal)))
		return false;
	mf_spell_format(out, "%s('%s", type->is_subclass ? type->name : "Decimal",
			decimal.flags & IS_NEGATIVE ? "-" : "");
	if (decimal.flags & IS_INFINITE)
		mf_spell(out, "Infinity");
	else if (decimal.flags & (IS_NAN | IS_SIGNALLING))
		mf_spell_format(out, "%sNaN%s", decimal.flags & IS_SIGNALLING ? "s" : "", decimal.digits);
	else if (decimal.digits[0] && decimal.exponent < MAX_EXPONENT && decimal.exponent > -MAX_EXPONENT)
		spell_finite(&decimal, out);
	else
		return false;
	mf_spell(out, "')");
	return true;
}

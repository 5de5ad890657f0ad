#include "runtime/cpython/arrays.h"

#include "runtime/cpython/members.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

// Counted from the end of the object header.
enum { ARRAY_DIMENSION_COUNT = 8, ARRAY_DIMENSIONS = 16, ARRAY_DTYPE = 40, DTYPE_SCALAR_TYPE = 0 };
// A JAX array has the description of its shape among its first fields; which one depends on the version.
enum { JAX_FIELDS_SEARCHED = 6 };

void mf_spell_array(struct mf_spelling *out, const char *name, const uint64_t *shape, size_t count, const char *dtype)
{
	mf_spell_format(out, "%s(shape=(", name);
	for (size_t i = 0; i < count; i++)
		mf_spell_format(out, "%s%" PRIu64, i ? ", " : "", shape[i]);
	// numpy 1 has "bool_" and "str_".
	size_t length = strlen(dtype);
	length -= length && dtype[length - 1] == '_';
	mf_spell_format(out, "%s), dtype=%.*s", count == 1 ? "," : "", (int)length, dtype);
}

static const char *without_module(const char *name)
{
	const char *dot = strrchr(name, '.');
	return dot ? dot + 1 : name;
}

static const char *name_of_dtype(struct mf_objects objects, uint64_t dtype)
{
	return without_module(mf_note_on_type(objects, mf_heap_field(objects.heap, dtype, DTYPE_SCALAR_TYPE))->name);
}

bool mf_repr_numpy_array(struct mf_objects objects, uint64_t array, struct mf_spelling *out)
{
	struct mf_heap heap = objects.heap;
	uint32_t count = (uint32_t)mf_heap_field(heap, array, ARRAY_DIMENSION_COUNT);
	uint64_t shape[MF_MAX_DIMENSIONS];
	const char *dtype = name_of_dtype(objects, mf_heap_field(heap, array, ARRAY_DTYPE));
	if (!*dtype || count > MF_MAX_DIMENSIONS ||
	    !mf_snapshot_read(heap.memory, mf_heap_field(heap, array, ARRAY_DIMENSIONS), shape, count * MF_WORD))
		return false;
	mf_spell_array(out, "array", shape, count, dtype);
	mf_spell(out, ")");
	return true;
}

bool mf_repr_jax_array(struct mf_objects objects, uint64_t array, struct mf_spelling *out)
{
	struct mf_heap heap = objects.heap;
	uint64_t abstract = 0;
	for (unsigned i = 0; i < JAX_FIELDS_SEARCHED && !abstract; i++) {
		uint64_t field = mf_heap_field(heap, array, i * (unsigned)MF_WORD);
		abstract = mf_heap_is_instance(heap, field, "ShapedArray") ? field : 0;
	}
	uint64_t sizes = mf_heap_member(heap, abstract, "shape");
	uint64_t count = mf_heap_field(heap, sizes, MF_OB_SIZE);
	uint64_t dtype = mf_heap_member(heap, abstract, "dtype");
	if (mf_kind_of(objects, sizes) != MF_KIND_TUPLE || count > MF_MAX_DIMENSIONS ||
	    !mf_heap_is_instance(heap, dtype, "numpy.dtype"))
		return false;
	int64_t shape[MF_MAX_DIMENSIONS];
	for (size_t i = 0; i < count; i++)
		if (!mf_read_int64(objects, mf_heap_tuple_item(heap, sizes, i), &shape[i]))
			return false;
	mf_spell_array(out, "Array", (const uint64_t *)shape, count, name_of_dtype(objects, dtype));
	mf_spell(out, ")");
	return true;
}

// IEEE 754's binary16.
static double widen_half(uint16_t half)
{
	enum { FRACTION_BITS = 10, EXPONENT_MASK = 0x1f, SIGN = 0x8000, LEAST_EXPONENT = 24 };
	unsigned exponent = half >> FRACTION_BITS & EXPONENT_MASK;
	uint64_t units = half & ((1U << FRACTION_BITS) - 1); // of the least number above 0
	if (exponent == EXPONENT_MASK && units)
		return NAN;
	if (exponent)
		units = (units | 1U << FRACTION_BITS) << (exponent - 1);
	double magnitude = exponent == EXPONENT_MASK ? INFINITY : (double)units / (1 << LEAST_EXPONENT);
	return half & SIGN ? -magnitude : magnitude;
}

static double widen_single(uint32_t bits)
{
	float single;
	memcpy(&single, &bits, sizeof single);
	return single;
}

// A narrow float becomes the double of the fewest digits that stands for it, so that 0.1 is not 0.10000000149011612.
// Its neighbours have the next lower and higher bits.
static double real_at(const unsigned char *bytes, size_t size)
{
	uint32_t bits = 0;
	double wide;
	if (size == sizeof wide) {
		memcpy(&wide, bytes, sizeof wide);
		return wide;
	}
	memcpy(&bits, bytes, size);
	if (size == sizeof bits)
		return mf_simplest_near(widen_single(bits), widen_single(bits - 1), widen_single(bits + 1));
	return mf_simplest_near(widen_half((uint16_t)bits), widen_half((uint16_t)(bits - 1)),
				widen_half((uint16_t)(bits + 1)));
}

enum form { SIGNED, UNSIGNED, REAL, COMPLEX };

static void spell_number(enum form form, const unsigned char *bytes, size_t size, struct mf_spelling *out)
{
	uint64_t word = mf_load_word(bytes);
	if (form == COMPLEX) {
		struct mf_spelling text = { 0 };
		mf_spell_complex(&text, real_at(bytes, size / 2), real_at(bytes + size / 2, size / 2));
		const char *bare = text.text ? text.text + (*text.text == '(') : "";
		mf_spell_format(out, "%.*s", (int)strcspn(bare, ")"), bare);
		free(text.text);
	} else if (form == REAL) {
		mf_spell_float(out, real_at(bytes, size));
	} else if (form == SIGNED) {
		size_t unused_bits = (sizeof word - size) * CHAR_BIT;
		mf_spell_format(out, "%" PRId64, (int64_t)(word << unused_bits) >> unused_bits);
	} else {
		mf_spell_format(out, "%" PRIu64, word);
	}
}

// A datetime64 or a timedelta64.
struct count_of_time {
	int64_t count;
	int32_t unit, multiple;
};

// By NPY_DATETIMEUNIT, in which 3 is no longer used.
enum { UNIT_DAYS = 4 };
static const struct {
	const char *name;
	int64_t seconds, per_second;
	const char *form; // as much of the date and the time as this unit has
	int digits;	  // after the seconds
} units[] = {
	{ .name = "Y" },
	{ .name = "M" },
	{ .name = "W" },
	[UNIT_DAYS] = { "D", 86400, 1, "YYYY-MM-DD", 0 },
	{ "h", 3600, 1, "YYYY-MM-DDThh", 0 },
	{ "m", 60, 1, "YYYY-MM-DDThh:mm", 0 },
	{ "s", 1, 1, "YYYY-MM-DDThh:mm:ss", 0 },
	{ "ms", 1, 1000, "YYYY-MM-DDThh:mm:ss", 3 },
	{ "us", 1, 1000000, "YYYY-MM-DDThh:mm:ss", 6 },
	{ "ns", 1, 1000000000, "YYYY-MM-DDThh:mm:ss", 9 },
};

static bool spell_instant(struct count_of_time time, struct mf_spelling *out)
{
	enum { FIRST_YEAR = 1000 - 1900, LAST_YEAR = 9999 - 1900 }; // of four digits, as struct tm counts
	typeof(*units) *unit = &units[time.unit];
	if (!unit->form)
		return false;
	int64_t fraction = time.count % unit->per_second;
	time_t seconds;
	struct tm parts;
	char text[sizeof "9999-12-31T23:59:59"];
	if (__builtin_mul_overflow(time.count / unit->per_second - (fraction < 0), unit->seconds, &seconds) ||
	    !gmtime_r(&seconds, &parts) || parts.tm_year < FIRST_YEAR || parts.tm_year > LAST_YEAR ||
	    !strftime(text, sizeof text, "%FT%T", &parts))
		return false;
	mf_spell_format(out, "'%.*s", (int)strlen(unit->form), text);
	if (unit->digits)
		mf_spell_format(out, ".%0*" PRId64, unit->digits,
				fraction < 0 ? fraction + unit->per_second : fraction);
	mf_spell(out, "'");
	return true;
}

static bool spell_time(struct mf_heap heap, uint64_t scalar, bool is_instant, struct mf_spelling *out)
{
	struct count_of_time time;
	if (!mf_heap_read_body(heap, scalar, 0, &time, sizeof time))
		return false;
	if (time.count == INT64_MIN) {
		mf_spell(out, "'NaT'");
		return true;
	}
	if (time.multiple != 1 || (size_t)time.unit >= MF_COUNT(units) || !units[time.unit].name)
		return false;
	if (is_instant)
		return spell_instant(time, out);
	mf_spell_format(out, "%" PRId64 ",'%s'", time.count, units[time.unit].name);
	return true;
}

static bool spell_contents(struct mf_heap heap, uint64_t scalar, const char *name, struct mf_spelling *out)
{
	// clang-format off
	static const struct {
		const char *name;
		enum form form;
		size_t size;
	} numbers[] = {
		{ "int8", SIGNED, 1 }, { "int16", SIGNED, 2 }, { "int32", SIGNED, 4 }, { "int64", SIGNED, 8 },
		{ "uint8", UNSIGNED, 1 }, { "uint16", UNSIGNED, 2 }, { "uint32", UNSIGNED, 4 },
		{ "uint64", UNSIGNED, 8 }, { "longlong", SIGNED, 8 }, { "ulonglong", UNSIGNED, 8 },
		{ "float16", REAL, 2 }, { "float32", REAL, 4 }, { "float64", REAL, 8 },
		{ "complex64", COMPLEX, 8 }, { "complex128", COMPLEX, 16 },
	};
	// clang-format on
	unsigned char bytes[2 * sizeof(double)] = { 0 };
	MF_EACH_IN(number, numbers) {
		if (strcmp(name, number->name) == 0 && mf_heap_read_body(heap, scalar, 0, bytes, number->size)) {
			spell_number(number->form, bytes, number->size, out);
			return true;
		}
	}
	bool is_instant = strcmp(name, "datetime64") == 0;
	return (is_instant || strcmp(name, "timedelta64") == 0) && spell_time(heap, scalar, is_instant, out);
}

// As numpy 2 writes them.
bool mf_repr_numpy_scalar(struct mf_objects objects, uint64_t scalar, struct mf_spelling *out)
{
	const char *name = mf_note_on(objects, scalar)->name;
	if (!mf_starts_with(name, "numpy."))
		return false;
	name = without_module(name);
	if (mf_starts_with(name, "bool")) {
		mf_spell(out, (uint8_t)mf_heap_field(objects.heap, scalar, 0) ? "np.True_" : "np.False_");
		return true;
	}
	mf_spell_format(out, "np.%s(", name);
	bool is_read = spell_contents(objects.heap, scalar, name, out);
	mf_spell(out, ")");
	return is_read;
}

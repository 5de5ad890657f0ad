// What must hold for any input, tried on inputs that are random but the same in every run.
#include "base/map.h"
#include "base/span.h"
#include "runtime/linetable.h"
#include "runtime/literals.h"
#include "unit.h"

#include <limits.h>
#include <math.h>

#define WORD_BITS 64

static unsigned short generator[3];

// So that no test's input depends on the tests before it.
static int reseed(void **state)
{
	memset(generator, 0, sizeof generator);
	return 0;
}

static uint64_t any_word(void)
{
	uint64_t high = (uint32_t)jrand48(generator);
	return high << WORD_BITS / 2 | (uint32_t)jrand48(generator);
}

static unsigned below(unsigned limit)
{
	return (unsigned)nrand48(generator) % limit;
}

// Small numbers are as likely as large ones.
static uint64_t any_size_of_word(void)
{
	unsigned shift = below(WORD_BITS);
	return any_word() >> shift;
}

static int compare_whole_spans(const void *a, const void *b)
{
	int order = mf_span_compare(a, b);
	return order ? order : MF_COMPARE(((const struct mf_span *)a)->end, ((const struct mf_span *)b)->end);
}

static void spans_sort_as_with_qsort(void **state)
{
	enum { ROUNDS = 100, MAX_COUNT = 4000 }; // well past the count at which it sorts by radix
	static struct mf_span spans[MAX_COUNT];
	static struct mf_span expected[MAX_COUNT];
	for (int round = 0; round < ROUNDS; round++) {
		size_t count = below(MAX_COUNT);
		uint64_t differing = any_size_of_word();
		differing <<= below(WORD_BITS);
		uint64_t common = any_word();
		for (size_t i = 0; i < count; i++)
			expected[i] = spans[i] = (struct mf_span){ common ^ (any_word() & differing), i };
		mf_span_sort_items(spans, count, sizeof *spans);
		qsort(expected, count, sizeof *expected, compare_whole_spans);
		for (size_t i = 0; i < count; i++)
			assert_int_equal(spans[i].start, expected[i].start);
		// Equal starts may come in any order, but each must have kept its end.
		qsort(spans, count, sizeof *spans, compare_whole_spans);
		assert_memory_equal(spans, expected, count * sizeof *spans);
	}
}

static void a_map_holds_what_an_array_does(void **state)
{
	enum { ROUNDS = 200, STEPS = 1000, MAX_KEYS = 200 };
	static char values[STEPS];
	for (int round = 0; round < ROUNDS; round++) {
		struct mf_map map = { 0 };
		void *expected[MAX_KEYS] = { 0 };
		unsigned keys = 1 + below(MAX_KEYS);
		uint64_t stride = any_word() | 1; // odd, so that the keys differ
		for (int step = 0; step < STEPS; step++) {
			unsigned index = below(keys);
			assert_ptr_equal(mf_map_get(&map, index * stride), expected[index]);
			expected[index] = below(2) ? &values[step] : NULL;
			if (expected[index])
				assert_true(mf_map_put(&map, index * stride, expected[index]));
			else
				mf_map_remove(&map, index * stride);
		}
		size_t count = 0;
		for (unsigned index = 0; index < keys; index++)
			count += expected[index] != NULL;
		assert_int_equal(map.count, count);
		mf_map_free(&map, NULL);
	}
}

static void check_float(double value)
{
	struct mf_spelling spelling = { 0 };
	mf_spell_float(&spelling, value);
	char *end;
	double read = strtod(spelling.text, &end);
	assert_string_equal(end, "");
	if (isnan(value))
		assert_string_equal(spelling.text, "nan");
	else
		assert_int_equal(mf_load_word(&read), mf_load_word(&value));
	assert_true(!isfinite(value) || strpbrk(spelling.text, ".e")); // or Python would read an int
	free(spelling.text);
}

static void floats_read_back_the_same(void **state)
{
	enum { ROUNDS = 5000 };
	static const double edges[] = { 0.0, -0.0, INFINITY, -INFINITY, NAN, 0x1p-1074 };
	MF_EACH_IN(edge, edges)
		check_float(*edge);
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t bits = any_word();
		double value;
		memcpy(&value, &bits, sizeof value);
		check_float(value);
		// Those above nearly all need an exponent.
		value = (double)any_size_of_word();
		check_float(value);
		check_float(value / (double)(any_size_of_word() | 1));
	}
}

static void integers_are_spelled_as_128_bits_count(void **state)
{
	enum { ROUNDS = 20000, MAX_DIGITS = 2 * WORD_BITS / MF_INTEGER_DIGIT_BITS + 1 };
	for (int round = 0; round < ROUNDS; round++) {
		unsigned __int128 value = (unsigned __int128)any_word() << WORD_BITS;
		value |= any_word();
		value >>= below(2 * WORD_BITS);
		bool is_negative = value && below(2);
		uint32_t digits[MAX_DIGITS];
		size_t count = 0;
		for (unsigned __int128 rest = value; rest; rest >>= MF_INTEGER_DIGIT_BITS)
			digits[count++] = (uint32_t)rest % (1U << MF_INTEGER_DIGIT_BITS);
		struct mf_spelling spelling = { 0 };
		mf_spell_integer(&spelling, digits, count, is_negative);

		char text[sizeof "-340282366920938463463374607431768211455"] = "";
		char *expected = text + sizeof text - 1;
		do
			*--expected = (char)('0' + value % 10);
		while (value /= 10);
		if (is_negative)
			*--expected = '-';
		assert_string_equal(spelling.text, expected);
		free(spelling.text);
	}
}

// The encoders of line tables. Each appends `units` two-byte instructions on `line`, where 0 stands for no line.

enum { MAX_RUNS = 12, MAX_RUN_UNITS = 200, MAX_LINE_STEP = 5000, FIRST_LINE = 1000, CODE_UNIT_SIZE = 2 };

struct table {
	MF_VEC(uint8_t) bytes;
	int line;     // the last one that was written
	int distance; // lnotab: the bytes of code since then
};

static void put(struct table *table, int byte)
{
	assert_true(mf_vec_push(&table->bytes, (uint8_t)byte));
}

static void put_pair(struct table *table, int distance, int line_step)
{
	put(table, distance);
	put(table, line_step);
	table->line += line_step;
}

static void put_varint(struct table *table, int value, int bits)
{
	int more = 1 << bits;
	for (; value >= more; value >>= bits)
		put(table, more | value % more);
	put(table, value);
}

static int clamp(int value, int least, int most)
{
	return MF_MAX(least, MF_MIN(value, most));
}

static void encode_lnotab_within(struct table *table, int units, int line, int least_step, int most_step)
{
	for (; table->distance > UINT8_MAX; table->distance -= UINT8_MAX)
		put_pair(table, UINT8_MAX, 0);
	for (; table->line != line; table->distance = 0)
		put_pair(table, table->distance, clamp(line - table->line, least_step, most_step));
	table->distance += units * CODE_UNIT_SIZE;
}

static void encode_unsigned_lnotab(struct table *table, int units, int line)
{
	encode_lnotab_within(table, units, line, 0, UINT8_MAX);
}

static void encode_lnotab(struct table *table, int units, int line)
{
	encode_lnotab_within(table, units, line, INT8_MIN, INT8_MAX);
}

static void encode_linetable(struct table *table, int units, int line)
{
	while (line && abs(line - table->line) > INT8_MAX)
		put_pair(table, 0, clamp(line - table->line, -INT8_MAX, INT8_MAX));
	for (; units > 0; units -= INT8_MAX) {
		put(table, MF_MIN(units, INT8_MAX) * CODE_UNIT_SIZE);
		put(table, line ? line - table->line : INT8_MIN);
		table->line = line ? line : table->line;
	}
}

static void encode_location(struct table *table, int units, int line)
{
	enum { START = 0x80, CODE_SHIFT = 3, VARINT_BITS = 6, LONG_FORM_NUMBERS = 3 };
	enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM, NO_LOCATION };
	int step = line - table->line;
	int code = NO_COLUMNS + (int)below(2);
	if (!line)
		code = NO_LOCATION;
	else if (!step && below(2))
		code = (int)below(ONE_LINE);
	else if (step >= 0 && ONE_LINE + step < NO_COLUMNS)
		code = ONE_LINE + step;
	put(table, START | code << CODE_SHIFT | (units - 1));
	if (code == NO_LOCATION)
		return;
	table->line = line;
	if (code >= NO_COLUMNS)
		put_varint(table, abs(step) << 1 | (step < 0), VARINT_BITS);
	// The columns.
	for (int left = code < ONE_LINE ? 1 : code < NO_COLUMNS ? 2 : 0; left > 0; left--)
		put(table, (int)below(START));
	for (int left = code == LONG_FORM ? LONG_FORM_NUMBERS : 0; left > 0; left--)
		put_varint(table, (int)below(MAX_LINE_STEP), VARINT_BITS);
}

static void encode_locations(struct table *table, int units, int line)
{
	enum { MAX_ENTRY_UNITS = 8 };
	for (; units > 0; units -= MAX_ENTRY_UNITS)
		encode_location(table, MF_MIN(units, MAX_ENTRY_UNITS), line);
}

static void encode_pypy_linetable(struct table *table, int units, int line)
{
	enum { LEB128_BITS = 7, COLUMN_BYTES = 3 };
	while (units-- > 0) {
		put_varint(table, line ? line - FIRST_LINE + 1 : 0, LEB128_BITS);
		if (!line)
			continue;
		bool has_columns = below(2);
		for (int left = has_columns ? COLUMN_BYTES : 1; left > 0; left--)
			put(table, has_columns ? 1 + (int)below(UINT8_MAX) : 0);
	}
}

static const struct format {
	void (*encode)(struct table *table, int units, int line);
	int positions_per_unit;
	enum mf_line_style style;
	bool can_go_back, can_have_no_line;
} formats[] = {
	{ encode_unsigned_lnotab, CODE_UNIT_SIZE, MF_LINES_UNSIGNED_LNOTAB, false, false },
	{ encode_lnotab, CODE_UNIT_SIZE, MF_LINES_LNOTAB, true, false },
	{ encode_linetable, 1, MF_LINES_LINETABLE, true, true },
	{ encode_locations, 1, MF_LINES_LOCATIONS, true, true },
	{ encode_pypy_linetable, CODE_UNIT_SIZE, MF_LINES_PYPY_LINETABLE, true, true },
};

static int next_line(const struct format *format, int line)
{
	enum { SHORT_STEP = 4 };
	int step = (int)below(below(2) ? SHORT_STEP : MAX_LINE_STEP);
	return format->can_go_back && below(2) ? MF_MAX(line - step, FIRST_LINE) : line + step;
}

static void check_random_table(const struct format *format)
{
	struct table table = { .line = FIRST_LINE };
	struct {
		int first, last, line;
	} runs[MAX_RUNS];
	int line = FIRST_LINE;
	int position = 0;
	MF_EACH_IN(run, runs) {
		int units = 1 + (int)below(MAX_RUN_UNITS);
		line = next_line(format, line);
		run->line = format->can_have_no_line && !below(MAX_RUNS) ? 0 : line;
		run->first = position;
		position += units * format->positions_per_unit;
		run->last = position - format->positions_per_unit;
		format->encode(&table, units, run->line);
	}
	MF_EACH_IN(run, runs) {
		const uint8_t *bytes = table.bytes.items;
		assert_int_equal(mf_line_at(format->style, bytes, table.bytes.count, FIRST_LINE, run->first),
				 run->line);
		assert_int_equal(mf_line_at(format->style, bytes, table.bytes.count, FIRST_LINE, run->last), run->line);
	}
	if (format->style != MF_LINES_PYPY_LINETABLE) {
		int lines[MAX_RUNS * MAX_RUN_UNITS];
		int per_unit = format->positions_per_unit;
		mf_list_lines(format->style, table.bytes.items, table.bytes.count, FIRST_LINE, lines,
			      (size_t)(position / per_unit));
		MF_EACH_IN(run, runs)
			for (int unit = run->first / per_unit; unit <= run->last / per_unit; unit++)
				assert_int_equal(lines[unit], run->line);
	}
	mf_vec_free(&table.bytes);
}

static void line_tables_give_the_lines_that_they_encode(void **state)
{
	enum { ROUNDS = 200 };
	MF_EACH_IN(format, formats)
		for (int round = 0; round < ROUNDS; round++)
			check_random_table(format);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(spans_sort_as_with_qsort, reseed),
		cmocka_unit_test_setup(a_map_holds_what_an_array_does, reseed),
		cmocka_unit_test_setup(floats_read_back_the_same, reseed),
		cmocka_unit_test_setup(integers_are_spelled_as_128_bits_count, reseed),
		cmocka_unit_test_setup(line_tables_give_the_lines_that_they_encode, reseed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

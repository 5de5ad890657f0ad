#include "runtime/cpython/times.h"

#include <limits.h>

// Counted from the end of the object header.
enum { HAS_ZONE = 8, FIELDS = 9, TIME_ZONE = 16, DATETIME_ZONE = 24, DELTA_FIELDS = 8 };
enum { TIMEZONE_OFFSET = 0, TIMEZONE_NAME = 8, ZONEINFO_KEY = 0 };

// Numbers of several bytes have the highest byte first.
struct date {
	uint8_t year[2], month, day;
};

struct time {
	uint8_t hour, minute, second, microsecond[3];
	uint8_t fold; // not in 2.7
};

struct delta {
	int32_t days, seconds, microseconds;
};

static bool spell_date(struct mf_heap heap, uint64_t object, struct mf_spelling *out)
{
	struct date date;
	if (!mf_heap_read_body(heap, object, FIELDS, &date, sizeof date))
		return false;
	mf_spell_format(out, "%d, %d, %d", date.year[0] << CHAR_BIT | date.year[1], date.month, date.day);
	return true;
}

static bool spell_time(struct mf_heap heap, uint64_t object, bool has_date, struct mf_nested nested,
		       struct mf_spelling *out)
{
	struct time time;
	if (!mf_heap_read_body(heap, object, FIELDS + (has_date ? sizeof(struct date) : 0), &time, sizeof time))
		return false;
	int microsecond = (time.microsecond[0] << CHAR_BIT | time.microsecond[1]) << CHAR_BIT | time.microsecond[2];
	mf_spell_format(out, "%s%d, %d", has_date ? ", " : "", time.hour, time.minute);
	if (time.second || microsecond)
		mf_spell_format(out, ", %d", time.second);
	if (microsecond)
		mf_spell_format(out, ", %d", microsecond);
	const char *fold = time.fold && heap.layout->version > MF_PYTHON(2, 7) ? ", fold=1" : "";
	mf_spell(out, has_date ? fold : "");
	if ((uint8_t)mf_heap_field(heap, object, HAS_ZONE)) {
		mf_spell(out, ", tzinfo=");
		nested.repr(nested.outer, mf_heap_field(heap, object, has_date ? DATETIME_ZONE : TIME_ZONE));
	}
	mf_spell(out, has_date ? "" : fold);
	return true;
}

// With keywords, as from 3.7 on: bare numbers do not say what they count.
static bool spell_delta(struct mf_heap heap, uint64_t object, struct mf_spelling *out)
{
	static const char *const names[] = { "days", "seconds", "microseconds" };
	int32_t fields[MF_COUNT(names)];
	if (!mf_heap_read_body(heap, object, DELTA_FIELDS, fields, sizeof fields))
		return false;
	size_t start = out->length;
	for (size_t i = 0; i < MF_COUNT(names); i++)
		if (fields[i])
			mf_spell_format(out, "%s%s=%d", out->length > start ? ", " : "", names[i], fields[i]);
	mf_spell(out, out->length > start ? "" : "0");
	return true;
}

static bool is_utc(struct mf_heap heap, uint64_t zone)
{
	struct delta offset;
	return !mf_heap_field(heap, zone, TIMEZONE_NAME) &&
	       mf_heap_read_body(heap, mf_heap_field(heap, zone, TIMEZONE_OFFSET), DELTA_FIELDS, &offset,
				 sizeof offset) &&
	       !offset.days && !offset.seconds && !offset.microseconds;
}

static bool spell_arguments(struct mf_objects objects, uint64_t object, struct mf_nested nested,
			    struct mf_spelling *out)
{
	struct mf_heap heap = objects.heap;
	switch (mf_kind_of(objects, object)) {
	case MF_KIND_DATE:
		return spell_date(heap, object, out);
	case MF_KIND_TIME:
		return spell_time(heap, object, false, nested, out);
	case MF_KIND_DATETIME:
		return spell_date(heap, object, out) && spell_time(heap, object, true, nested, out);
	case MF_KIND_TIMEDELTA:
		return spell_delta(heap, object, out);
	case MF_KIND_TIMEZONE:
		nested.repr(nested.outer, mf_heap_field(heap, object, TIMEZONE_OFFSET));
		if (mf_heap_field(heap, object, TIMEZONE_NAME)) {
			mf_spell(out, ", ");
			nested.repr(nested.outer, mf_heap_field(heap, object, TIMEZONE_NAME));
		}
		return true;
	case MF_KIND_ZONEINFO:
		mf_spell(out, "key=");
		nested.repr(nested.outer, mf_heap_field(heap, object, ZONEINFO_KEY));
		return true;
	default:
		return false;
	}
}

bool mf_repr_time(struct mf_objects objects, uint64_t object, struct mf_nested nested, struct mf_spelling *out)
{
	const struct mf_type_note *type = mf_note_on(objects, object);
	mf_spell(out, type->name);
	if (type->kind == MF_KIND_TIMEZONE && is_utc(objects.heap, object)) {
		mf_spell(out, ".utc");
		return true;
	}
	mf_spell(out, "(");
	bool is_read = spell_arguments(objects, object, nested, out);
	mf_spell(out, ")");
	return is_read;
}

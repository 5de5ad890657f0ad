#include "saved/pprof.h"

#include "common/clock.h"
#include "saved/readers.h"

#include <limits.h>
#include <string.h>

#define ALLOCATION_OVERHEAD 16 // of malloc

// Mappings, locations and functions all start so.
struct identified {
	ProtobufCMessage base;
	uint64_t id;
};

const char *pprof_file_string(const struct pprof_file *file, uint64_t index)
{
	if (file->reading->error ||
	    !reading_require(file->reading, index < file->message->strings_count, "a text is missing"))
		return "";
	const char *text = file->message->strings[index];
	return reading_spend(file->reading, strlen(text)) ? text : "";
}

const char *pprof_file_text(const struct pprof_file *file, uint64_t field)
{
	return field ? pprof_file_string(file, field - 1) : NULL;
}

static uint64_t id_of(const void *item)
{
	const char *message;
	uint64_t id;
	memcpy(&message, item, sizeof message);
	memcpy(&id, message + offsetof(struct identified, id), sizeof id);
	return id;
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(id_of(a), id_of(b));
}

static void sort_by_id(struct reading *reading, void *items, size_t count)
{
	if (count > 1)
		qsort(items, count, sizeof(void *), compare_ids);
	for (size_t i = 1; i < count; i++)
		reading_require(reading, compare_ids((void **)items + i - 1, (void **)items + i) != 0,
				"an id is used twice");
}

static const void *find(struct reading *reading, const void *items, size_t count, uint64_t id, const char *complaint)
{
	if (id - 1 < count && id_of((void *const *)items + (id - 1)) == id) // as most writers number them
		return (void *const *)items + (id - 1);
	const struct identified *key = &(struct identified){ .id = id };
	const void *found = count ? bsearch(&key, items, count, sizeof(void *), compare_ids) : NULL;
	reading_require(reading, found, complaint);
	return found;
}

const struct pprof_mapping *pprof_file_mapping(const struct pprof_file *file, uint64_t id)
{
	struct pprof_mapping *const *found =
		find(file->reading, file->message->mappings, file->message->mappings_count, id, "a mapping is missing");
	return found ? *found : NULL;
}

const struct pprof_function *pprof_file_function(const struct pprof_file *file, uint64_t id)
{
	struct pprof_function *const *found = find(file->reading, file->message->functions,
						   file->message->functions_count, id, "a function is missing");
	return found ? *found : NULL;
}

struct pprof_location *const *pprof_file_location(const struct pprof_file *file, uint64_t id)
{
	return find(file->reading, file->message->locations, file->message->locations_count, id,
		    "a location is missing");
}

int pprof_file_line(const struct pprof_file *file, const struct pprof_line *line)
{
	bool fits = line->number >= INT_MIN && line->number <= INT_MAX;
	return reading_require(file->reading, fits, "a line's number is out of range") ? (int)line->number : 0;
}

static void *allocate(void *reading, size_t size)
{
	return reading_spend(reading, size + ALLOCATION_OVERHEAD) ? ALLOC_RETRY(malloc(size ? size : 1)) : NULL;
}

static void release(void *reading, void *memory)
{
	free(memory);
}

static void read_message(const struct pprof_file *file)
{
	struct reading *reading = file->reading;
	struct pprof_profile *message = file->message;
	if (message->period_types_count > 1 || message->headings_count > 1)
		reading_fail(reading, "it holds several profiles, one after the other; give their files one by one");
	sort_by_id(reading, message->mappings, message->mappings_count);
	sort_by_id(reading, message->locations, message->locations_count);
	sort_by_id(reading, message->functions, message->functions_count);
	if (message->time_ns > 0)
		reading->profile->date = (struct timespec){ message->time_ns / (int64_t)NS_PER_SECOND,
							    message->time_ns % (int64_t)NS_PER_SECOND };
	if (!reading->error)
		(message->headings_count ? pprof_read_whole : pprof_read_plain)(file);
}

void read_pprof(struct reading *reading, const unsigned char *bytes, size_t size)
{
	ProtobufCAllocator allocator = { allocate, release, reading };
	ProtobufCMessage *base = protobuf_c_message_unpack(&pprof_profile_descriptor, &allocator, size, bytes);
	struct pprof_profile *message = (struct pprof_profile *)base;
	if (message && message->sample_types_count && message->strings_count && !*message->strings[0])
		read_message(&(struct pprof_file){ reading, message });
	else
		reading_fail(reading, "it is neither folded stacks nor a sound pprof profile");
	if (base)
		protobuf_c_message_free_unpacked(base, &allocator);
}

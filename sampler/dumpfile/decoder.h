// decoder.h: what the files share that make a dump of a JSON object. They undo dump/json_view.c.
//
// A failure is noted in the JSON tree, and decoding goes on with NULL or 0; such a dump is only freed. Every known key
// is checked, whatever the options leave out.
#pragma once

#include "common/clock.h"
#include "dump/dump.h"
#include "dumpfile/json.h"
#include "dumpfile/pool.h"

struct decoder {
	struct json *json;
	struct dump *dump;
	struct mf_sample *sample;
	struct pool pool;
	unsigned kept;	// enum mf_want: what the options may show
	unsigned found; // enum mf_want: what the object has
};

// Fills a dump that is zeroed but for its options. If the tree has an `error` afterwards, the dump is only to be freed.
// With --thread, the dump may be left with no thread. `host` is for a dump that names none, and may be NULL.
void decode_dump(struct json *json, const char *host, struct dump *dump);

struct decoded_stack {
	size_t depth;
	const mf_site *sites;
	const struct mf_variable *const *locals; // NULL unless `want` is kept
	const char *gap_reason;			 // of the innermost gap
};

// The "frames" of a thread or a task. `want` is the one that asks for its variables.
struct decoded_stack decode_stack(struct decoder *decoder, struct json_object *owner, enum mf_want want);
// The threads, and the deadlocks among them.
void decode_threads(struct decoder *decoder, struct json_object *process);
void decode_deadlocks(struct decoder *decoder, struct json_object *process, struct mf_thread *threads, size_t count);
// NULL for NULL.
const struct mf_wait *decode_wait(struct decoder *decoder, struct json_object *object, pid_t waiter);
void decode_tasks(struct decoder *decoder, struct json_object *process);

static inline void *decoder_allocate(struct decoder *decoder, size_t count, size_t size)
{
	return saved_parts_allocate(decoder->dump->saved, count * size);
}

// The dump's own copy of a string; NULL for NULL.
static inline const char *decode_string(struct decoder *decoder, struct json_object *value)
{
	return pool_string(&decoder->pool, json_string(decoder->json, value));
}

// These give a member of an object; NULL, 0 or false if it is missing.

static inline const char *get_string(struct decoder *decoder, struct json_object *object, const char *key)
{
	return decode_string(decoder, json_get(object, key));
}

static inline const char *need_string(struct decoder *decoder, struct json_object *object, const char *key)
{
	return decode_string(decoder, json_need(decoder->json, object, key));
}

static inline bool get_flag(struct decoder *decoder, struct json_object *object, const char *key)
{
	return json_flag(decoder->json, json_get(object, key));
}

static inline pid_t decode_id(struct decoder *decoder, struct json_object *value)
{
	return (pid_t)json_unsigned(decoder->json, value, INT_MAX - 1); // the views add 1 to find ranges of ids
}

static inline pid_t get_id(struct decoder *decoder, struct json_object *object, const char *key)
{
	return decode_id(decoder, json_get(object, key));
}

static inline pid_t need_id(struct decoder *decoder, struct json_object *object, const char *key)
{
	return decode_id(decoder, json_need(decoder->json, object, key));
}

static inline uint64_t get_count(struct decoder *decoder, struct json_object *object, const char *key)
{
	return json_unsigned(decoder->json, json_get(object, key), UINT64_MAX - 1);
}

// Of a member that counts microseconds.
static inline uint64_t get_nanoseconds(struct decoder *decoder, struct json_object *object, const char *key)
{
	return json_unsigned(decoder->json, json_get(object, key), UINT64_MAX / NS_PER_US) * NS_PER_US;
}

static inline uint64_t get_address(struct decoder *decoder, struct json_object *object, const char *key)
{
	return json_address(decoder->json, json_get(object, key));
}

static inline struct json_object *get_list(struct decoder *decoder, struct json_object *object, const char *key)
{
	return json_list(decoder->json, json_get(object, key));
}

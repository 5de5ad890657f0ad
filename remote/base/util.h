// util.h: small helpers that every layer uses.
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define MF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define MF_EACH_IN(item, array) for (typeof(*(array)) *(item) = (array); (item) < (array) + MF_COUNT(array); (item)++)
#define MF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define MF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define MF_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define MF_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define MF_KIB UINT64_C(1024)
#define MF_MIB (1024 * MF_KIB)
// The unit in which we read memory. A kernel's pages may be larger: see mf_mappings_page_size.
#define MF_PAGE_SIZE (4 * MF_KIB)
#define MF_WORD UINT64_C(8)

#define MF_MICROSECOND UINT64_C(1000)
#define MF_MILLISECOND (1000 * MF_MICROSECOND)
#define MF_SECOND (1000 * MF_MILLISECOND)

static inline uint64_t mf_page_start(uint64_t address)
{
	return address & ~(MF_PAGE_SIZE - 1);
}

static inline uint64_t mf_load_word(const void *bytes)
{
	uint64_t word;
	memcpy(&word, bytes, sizeof word);
	return word;
}

static inline int32_t mf_load_int32(const void *bytes)
{
	int32_t value;
	memcpy(&value, bytes, sizeof value);
	return value;
}

// For qsort.
static inline int mf_compare_words(const void *a, const void *b)
{
	return MF_COMPARE(mf_load_word(a), mf_load_word(b));
}

static inline bool mf_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline uint64_t mf_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * MF_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t mf_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return mf_nanoseconds(now);
}

static inline uint64_t mf_now(void)
{
	return mf_clock(CLOCK_MONOTONIC);
}

static inline struct timespec mf_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / MF_SECOND), .tv_nsec = (long)(ns % MF_SECOND) };
}

static inline void mf_sleep(uint64_t ns)
{
	struct timespec span = mf_timespec(ns);
	nanosleep(&span, NULL);
}

// How long to trust something that is likeliest to change while it is young.
static inline uint64_t mf_backoff(uint64_t age, uint64_t shortest, uint64_t longest)
{
	return MF_MAX(shortest, MF_MIN(age / 2, longest));
}

// When to repeat a search that began at `start` and was in vain, so that searching takes little of our time.
static inline uint64_t mf_rest_until(uint64_t start)
{
	enum { REST_FACTOR = 50 };
	return start + (mf_now() - start) * REST_FACTOR;
}

// Whether `text` matches one of the shell patterns in a list that ends in NULL.
bool mf_matches_any(const char *text, const char *const *patterns);

// reading.h: what the readers of saved files share: the profile under way, the first error, and the limits.
//
// After an error, every function here gives something harmless, so a reader need only check in its loops.
#pragma once

#include "profile/join.h"

#define READING_MAX_DEPTH 4000000 // a recording has up to a million native frames, and Python frames between them
#define READING_MIN_RATE 1e-6
#define READING_MAX_RATE 1e9
#define READING_MAX_WARNINGS 1000

struct reading {
	const char *name; // of the file
	struct profile *profile;
	char *error;
	uint64_t memory_left, spelling_left, count_left;
};

// For a file of `size` bytes.
struct reading reading_start(const char *name, size_t size);
// Gives the error, which is to be freed; or NULL, and the finished profile in `*ret`.
char *reading_end(struct reading *reading, struct profile **ret);

// Keeps only the first error.
__attribute__((format(printf, 2, 3))) void reading_fail(struct reading *reading, const char *format, ...);
// Gives `condition`. If that is false, the file is damaged, and `what` says how.
bool reading_require(struct reading *reading, bool condition, const char *what);
// Call it before using memory, or time, that the size of the file does not bound. False after any error.
bool reading_spend(struct reading *reading, size_t bytes);

// These give the value if it is within its limits, and otherwise fail and give 0.
uint64_t reading_count(struct reading *reading, uint64_t count);
double reading_seconds(struct reading *reading, double seconds);
double reading_rate(struct reading *reading, double rate);

void reading_add_warning(struct reading *reading, const char *warning);
// Whether the stack may join the profile.
bool reading_admit_stack(struct reading *reading, const struct profile_stack *stack);

#include "saved_file.h"

#include "analysis/compare.h"
#include "formats/formats.h"
#include "fuzzer.h"
#include "profile/join.h"
#include "profile/shape.h"
#include "saved/saved.h"

#include <sys/mman.h>
#include <unistd.h>

#define OTHER_RATE 250

struct profile *read_saved_bytes(const void *bytes, size_t size)
{
	int fd = memfd_create("saved", 0);
	REQUIRE(pwrite(fd, bytes, size, 0) == (ssize_t)size);
	struct profile *profile = NULL;
	char *error = saved_read(fd, "fuzzed.folded", &profile);
	REQUIRE(!error != !profile);
	read_text(error);
	free(error);
	return profile;
}

static void write_shaped(FILE *stream, const struct profile *whole, const char *name, struct shape shape)
{
	const struct format *format = format_for_path(NULL, name);
	shape.detail = format->detail | format->readable_detail;
	shape.omits_root_frames = format->has_no_roots;
	struct profile *shaped = profile_reshape(whole, &shape);
	format->write(stream, shaped);
	profile_destroy(shaped);
}

char *write_saved_bytes(const struct profile *whole, const char *name, size_t *size)
{
	char *bytes;
	FILE *stream = open_memstream(&bytes, size);
	REQUIRE(stream);
	write_shaped(stream, whole, name,
		     (struct shape){ .has_process_roots = whole->has_process_roots,
				     .has_thread_roots = whole->has_thread_roots });
	fclose(stream);
	return bytes;
}

static void write_comparison(FILE *stream, const struct profile *base, const struct profile *now)
{
	struct profile *plain_base = profile_reshape(base, &(struct shape){ 0 });
	struct profile *plain_now = profile_reshape(now, &(struct shape){ 0 });
	struct profile *compared = profile_compare(plain_base, plain_now);
	write_report(stream, compared);
	write_flame_page(stream, compared);
	profile_destroy(compared);
	profile_destroy(plain_now);
	profile_destroy(plain_base);
}

// With a copy of another rate, and so with all of the sums that joining can make.
static struct profile *join_with_copy(const struct profile *whole)
{
	struct join *join = join_create();
	struct profile *copy = profile_reshape(whole, &(struct shape){ .detail = DETAIL_ALL });
	copy->rate = copy->rate > 0 ? OTHER_RATE : 0;
	free(join_add(join, copy, "first"));
	free(join_add(join, profile_reshape(whole, &(struct shape){ .detail = DETAIL_ALL }), "second"));
	return join_finish(join);
}

void use_saved_bytes(const void *bytes, size_t size)
{
	static const char *const names[] = { "out.txt", "out.folded", "out.html", "out.svg", "out.pprof" };
	struct profile *whole = read_saved_bytes(bytes, size);
	if (!whole)
		return;
	FILE *stream = fopen("/dev/null", "we");
	REQUIRE(stream);
	// The size picks the shape, so that a run stays short.
	struct shape shape = { .has_process_roots = size & 1,
			       .has_thread_roots = size & 2,
			       .python_only = size % 5 == 0,
			       .thread_choices = (const char *const[]){ "*a*" },
			       .thread_choice_count = size % 7 == 0 };
	struct profile *joined = size % 3 == 0 ? join_with_copy(whole) : NULL;
	for (size_t i = 0; i < COUNT(names); i++)
		write_shaped(stream, joined ? joined : whole, names[i], shape);
	if (joined)
		write_comparison(stream, whole, joined);
	profile_destroy(joined);
	profile_destroy(whole);
	fclose(stream);
}

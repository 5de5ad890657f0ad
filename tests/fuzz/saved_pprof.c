// A pprof file, with our own fields or without, and every writer on what was read.
#include "formats/pprof_schema.h"
#include "support/saved_file.h"
#include "support/seed.h"

#include <zlib.h>

static struct profile *make_profile(void)
{
	static const char folded[] = "process 12 on web (python3 \\x0a);thread 12 (main);f (a.py:~1);deflate 40\n"
				     "process 13 on db (sh);tasks;g (a.py:2);<gap: lost> 5\n";
	struct profile *profile = read_saved_bytes(folded, strlen(folded));
	REQUIRE(profile);
	profile->rate = 100;
	profile->date.tv_sec = 1;
	profile->has_states = profile->has_causes = true;
	profile->stats.seconds = 1;
	stats_add_missed(&profile->stats, 0, 1, 1, "late");
	list_push(&profile->warnings, alloc_copy("late"));
	profile->processes.items[0].ticks = 100;
	process_info_add_runtime(&profile->processes.items[0],
				 &(struct mf_runtime_info){ .title = "CPython", .version = "3.12.4" });
	struct profile_stack stack = profile->stacks.items[0];
	stack.state = (struct stack_state){ TRAIT_WAITING, CATEGORY_NATIVE, MF_CAUSE_SOCKET, "127.0.0.1:5432" };
	stack.measures = (struct measures){ 9, 8, { 1, 1, 1 }, 2, 3, .longest_wait = 1, 1, 1 };
	profile_add_stack(profile, &stack);
	profile_add_surveyed(profile, &stack);
	profile_finish(profile);
	return profile;
}

// Mutations of gzip data would all fail its checksum, so most seeds are bare messages.
void write_seeds(void)
{
	enum { GZIP_WRAPPER = 16 }; // added to the window's bits
	struct profile *profile = make_profile();
	size_t size;
	char *packed = write_saved_bytes(profile, "out.pprof", &size);
	struct seed seed = { 0 };
	seed_add(&seed, packed, size);
	seed_save(&seed);

	z_stream zip = { (unsigned char *)packed, (uInt)size, .next_out = seed.bytes, .avail_out = sizeof seed.bytes };
	REQUIRE(inflateInit2(&zip, MAX_WBITS + GZIP_WRAPPER) == Z_OK && inflate(&zip, Z_FINISH) == Z_STREAM_END);
	seed.size = zip.total_out;
	inflateEnd(&zip);
	seed_save(&seed);

	ProtobufCMessage *message = protobuf_c_message_unpack(&pprof_profile_descriptor, NULL, seed.size, seed.bytes);
	REQUIRE(message);
	struct pprof_profile plain = *(struct pprof_profile *)message;
	plain.headings_count = plain.processes_count = plain.threads_count = plain.survey_count = 0;
	seed.size = protobuf_c_message_pack(&plain.base, seed.bytes);
	seed_save(&seed);
	protobuf_c_message_free_unpacked(message, NULL);
	free(packed);
	profile_destroy(profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	use_saved_bytes(data, size);
	return 0;
}

// A launcher's output. Whatever it holds, a whole dump after it is found, and so is one in pieces of which some are
// lost.
#include "dumpfile/pieces.h"
#include "dumpfile/records.h"
#include "support/seed.h"

#include <sys/mman.h>
#include <unistd.h>

#define START "{\"schema\": 1, \"pid\": 7, \"host\": \"a\", \"rank\": 3, \"command\": [\"\\\"}\"], "
#define END "\"threads\": [{}], \"deadlocks\": []}"
#define LAST_DUMP "{\"schema\": 1, \"pid\": 8, " END
#define TIME "Thu Dec  3 10:19:55 2026"

struct search {
	const char *text;
	size_t size;
	bool is_found;
};

static char *write_pieces(const char *text, size_t size)
{
	char *lines;
	size_t lines_size;
	FILE *stream = alloc_open_text(&lines, &lines_size);
	pieces_write(stream, text, size);
	fclose(stream);
	return lines;
}

void write_seeds(void)
{
	seed_save_text("node1: " START END "\r\n[pod/a/b] \033[1m" START "\n 3: " START END "\n[3] " START END);
	seed_save_text(TIME "[1,0]<stdout>:" START TIME "[1,1]<stdout>:" START END "\n[1,0]<stdout>:" END "\n");
	seed_save_text("[" TIME "]<stdout>: [1,0][a:1]<stdout>: " START START END "\n" END "\n");
	seed_save_text("\xef\xbb\xbf[\n {\n  \"schema\": 1,\n  \"pid\": 2\n },\n {\n  \"runtimes\": [],\n" END);
	char *pieces = write_pieces(START END, strlen(START END));
	seed_save_text(pieces);
	free(pieces);
	struct seed utf16 = { 0 };
	SEED_ADD_BYTES(&utf16, 0xff, 0xfe, '{', 0, '}', 0, '\n', 0);
	seed_save(&utf16);
}

static bool take(void *arg, const struct record *record)
{
	struct search *search = arg;
	REQUIRE(record->line && record->text[record->size] == '\0');
	read_text(record->host);
	search->is_found |= record->size == search->size && memcmp(record->text, search->text, search->size) == 0;
	return record->size % 2;
}

// Closes the stream. Gives whether all of it was read.
static bool search_in(FILE *stream, struct search *search)
{
	char path[sizeof "/proc/self/fd/2147483647"];
	snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(stream));
	REQUIRE(fflush(stream) == 0);
	FILE *messages = stderr;
	stderr = fopen("/dev/null", "we");
	bool is_read = records_read(path, take, search);
	fclose(stderr);
	stderr = messages;
	fclose(stream);
	return is_read;
}

static FILE *open_scratch(void)
{
	FILE *stream = fdopen(memfd_create("lines", 0), "w");
	REQUIRE(stream);
	return stream;
}

static void check_neighbour(const uint8_t *data, size_t size)
{
	FILE *stream = open_scratch();
	fwrite(data, 1, size, stream);
	fputs("\n" LAST_DUMP "\n", stream);
	struct search search = { LAST_DUMP, strlen(LAST_DUMP), false };
	bool is_encoded = size && strchr("\x1f\xfe\xff", data[0]); // perhaps gzip or UTF-16
	REQUIRE(!search_in(stream, &search) || search.is_found || is_encoded);
}

// The data is the dump, and also picks which line of each pair is lost.
static void check_pieces(const uint8_t *data, size_t size)
{
	char *lines = write_pieces((const char *)data, size);
	FILE *stream = open_scratch();
	size_t number = 0;
	for (char *rest = lines, *line; (line = strsep(&rest, "\n")); number++)
		if ((data[number / 2 % size] ^ number) & 1)
			fprintf(stream, "%s\n", line);
	struct search search = { (const char *)data, size, false };
	REQUIRE(search_in(stream, &search) && search.is_found);
	free(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_neighbour(data, size);
	if (size % 4 == 1) // the size picks, so that most runs stay short
		check_pieces(data, size);
	return 0;
}

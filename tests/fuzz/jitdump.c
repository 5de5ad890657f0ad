// A jitdump, with its lines and unwind information.
#include "arch/cpu.h"
#include "support/follow_feed.h"
#include "support/frame_table.h"

#define MAGIC 0x4a695444
#define V8_PADDING 0xdeadbeef
enum { VERSION = 1, HEADER_SIZE = 40, RECORD_PREFIX_SIZE = 16 };
enum kind { CODE_LOAD, CODE_MOVE, DEBUG_INFO, CODE_CLOSE, UNWINDING_INFO };
enum { CODE = 0x1000, MOVED_CODE = 0x2000 };

// Empties `body`.
static void add_record(struct seed *seed, enum kind kind, struct seed *body)
{
	seed_add_number(seed, kind, sizeof(uint32_t));
	seed_add_number(seed, RECORD_PREFIX_SIZE + body->size, sizeof(uint32_t));
	SEED_ADD_WORDS(seed, 0); // the time
	seed_add(seed, body->bytes, body->size);
	body->size = 0;
}

static void save_dump(uint32_t padding)
{
	struct seed seed = { 0 };
	const uint32_t header[HEADER_SIZE / sizeof(uint32_t)] = { MAGIC, VERSION, HEADER_SIZE, MF_ELF_MACHINE,
								  padding };
	seed_add(&seed, header, sizeof header);

	static const char *const files[] = { "a.js", "\xff", "b.js" };
	struct seed body = { 0 };
	SEED_ADD_WORDS(&body, CODE, MF_COUNT(files));
	for (size_t i = 0; i < MF_COUNT(files); i++) {
		SEED_ADD_WORDS(&body, CODE + i, i + 1); // the address, and the line with no discriminator
		seed_add_text(&body, files[i]);
	}
	add_record(&seed, DEBUG_INFO, &body);

	struct seed table = { 0 };
	seed_add_frame_table(&table, "zR");
	SEED_ADD_WORDS(&body, table.size, 0, table.size);
	seed_add(&body, table.bytes, table.size);
	add_record(&seed, UNWINDING_INFO, &body);

	SEED_ADD_WORDS(&body, 0, CODE, CODE, FRAME_TABLE_CODE_SIZE, 0);
	seed_add_text(&body, "compiled");
	add_record(&seed, CODE_LOAD, &body);
	SEED_ADD_WORDS(&body, 0, MOVED_CODE, CODE, MOVED_CODE, FRAME_TABLE_CODE_SIZE, 0);
	add_record(&seed, CODE_MOVE, &body);
	add_record(&seed, CODE_CLOSE, &body);
	seed_save(&seed);
}

void write_seeds(void)
{
	save_dump(0);
	save_dump(V8_PADDING);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	follow_feed(&mf_jitdump_format, data, size);
	return 0;
}

#include "follow_feed.h"

#include "fake_target.h"
#include "fuzzer.h"

// A prime, so that the pieces end at all sorts of places in records.
#define PIECE_SIZE 211

static void use_code(struct mf_jit_code *code, struct mf_pool *strings)
{
	const uint64_t ends[] = { code->span.start, code->span.end - 1 };
	MF_EACH_IN(address, ends) {
		const struct mf_fde *fde = mf_jit_code_find_fde(code, *address);
		REQUIRE(!fde || fde->offset < code->details->cfi.size);
		const struct mf_jit_label *label = mf_jit_code_label(code, *address, strings);
		REQUIRE(label || !code->name[0]);
	}
}

static void compare_layers(const struct mf_jit_layer *layer, struct mf_jit_layer *other)
{
	struct mf_pool strings = { 0 };
	for (struct mf_jit_code *code = TAILQ_FIRST(&layer->by_use); code; code = TAILQ_NEXT(code, by_use)) {
		const struct mf_jit_code *twin = mf_layer_find(other, code->span.start);
		REQUIRE(twin && twin->span.end == code->span.end && strcmp(twin->name, code->name) == 0);
		use_code(code, &strings);
	}
	REQUIRE(layer->size == other->size);
	mf_pool_free(&strings);
}

void follow_feed(const struct mf_feed_format *format, const uint8_t *data, size_t size)
{
	struct fake_target fake;
	struct mf_notices notices = { 0 };
	uint64_t serial = 0;
	struct mf_feed growing;
	struct mf_feed whole;
	fake_target_init(&fake, NULL, 0);
	mf_feed_init(&growing, format, &fake.target, &notices, &serial);
	mf_feed_init(&whole, format, &fake.target, &notices, &serial);
	for (size_t done = 0; done < size; done += PIECE_SIZE) {
		fake_target_append_to_file(&fake, data + done, MF_MIN(size - done, PIECE_SIZE));
		growing.open_rests_until = 0; // or a run would depend on the clock
		mf_feed_catch_up(&growing);
	}
	mf_feed_catch_up(&whole);
	compare_layers(&whole.layer, &growing.layer);
	mf_feed_deinit(&whole);
	mf_feed_deinit(&growing);
	mf_notices_free(&notices);
	fake_target_deinit(&fake);
}

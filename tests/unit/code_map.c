// What would take a real JIT too long to bring about.
#include "base/util.h"
#include "jit/layer.h"
#include "unit.h"

#define CODE_SIZE 16

static void add(struct mf_jit_layer *layer, uint64_t start, uint64_t end, const char *name)
{
	mf_layer_add(layer, mf_jit_code_create((struct mf_span){ start, end }, name, strlen(name), NULL));
}

static const char *name_at(struct mf_jit_layer *layer, uint64_t address)
{
	const struct mf_jit_code *code = mf_layer_find(layer, address);
	return code ? code->name : "none";
}

static void a_full_layer_forgets_what_is_not_used(void **state)
{
	uint64_t serial = 0;
	struct mf_jit_layer layer;
	mf_layer_init(&layer, &serial);
	char name[MF_MAX_JIT_NAME] = { 0 };
	memset(name, 'x', sizeof name - 1);
	add(&layer, 0, 1, "hot");
	add(&layer, 1, 2, "cold");
	for (uint64_t i = 1; i < 2 * MF_MAX_LAYER_SIZE / sizeof name; i++) {
		add(&layer, i * CODE_SIZE, (i + 1) * CODE_SIZE, name);
		assert_string_equal(name_at(&layer, 0), "hot");
	}
	assert_string_equal(name_at(&layer, 1), "none");
	assert_true(layer.size < MF_MAX_LAYER_SIZE + 2 * sizeof name);
	mf_layer_clear(&layer);
}

static void a_newer_range_takes_only_what_it_covers(void **state)
{
	uint64_t serial = 0;
	struct mf_jit_layer layer;
	mf_layer_init(&layer, &serial);
	add(&layer, 10, 50, "region");
	add(&layer, 20, 30, "first");
	add(&layer, 25, 45, "second");
	const char *const expected[] = { "none",   "none",   "region", "region", "first", "second",
					 "second", "second", "second", "region", "none" };
	for (size_t i = 0; i < MF_COUNT(expected); i++)
		assert_string_equal(name_at(&layer, 5 * i), expected[i]);
	mf_layer_clear(&layer);
}

static void removal_from_a_map_keeps_the_rest(void **state)
{
	enum { COUNT = 5000 };
	struct mf_map map = { 0 };
	for (uint64_t key = 0; key < COUNT; key++)
		assert_true(mf_map_put(&map, key * key * key, &map));
	for (uint64_t key = 0; key < COUNT; key += 2)
		mf_map_remove(&map, key * key * key);
	for (uint64_t key = 0; key < COUNT; key++)
		assert_ptr_equal(mf_map_get(&map, key * key * key), key % 2 ? &map : NULL);
	assert_int_equal(map.count, COUNT / 2);
	mf_map_free(&map, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_layer_forgets_what_is_not_used),
		cmocka_unit_test(a_newer_range_takes_only_what_it_covers),
		cmocka_unit_test(removal_from_a_map_keeps_the_rest),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

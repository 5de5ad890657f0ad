// What reads a file in parts must give the same as reading all of it.
#include "elf/frame_index.h"
#include "elf/function_index.h"
#include "elf/symbol_search.h"
#include "unit.h"

#include "base/util.h"

#include <fcntl.h>
#include <unistd.h>

enum { DAMAGED_COPIES = 60, TABLE_HEADER_SIZE = 12, NEIGHBOURS = 10, ROW_SIZE = 8, NAMES_SOUGHT = 100 };

static struct mf_image open_ourselves(void)
{
	struct mf_image image;
	assert_true(mf_image_open_fd(&image, open("/proc/self/exe", O_RDONLY | O_CLOEXEC)));
	return image;
}

static void expect_same_fde(struct mf_frame_index *index, const struct mf_image *image, const struct mf_cfi *whole,
			    uint64_t address)
{
	const struct mf_cfi *table;
	const struct mf_fde *found = mf_frame_index_find(index, image, address, &table);
	const struct mf_fde *wanted = mf_span_find(&whole->fdes, address);
	assert_int_equal(found != NULL, wanted != NULL);
	if (!found || !wanted)
		return;
	assert_memory_equal(&found->span, &wanted->span, sizeof found->span);
	assert_int_equal(table->address + found->offset, whole->address + wanted->offset);
}

static void the_linkers_table_gives_every_fde(void **state)
{
	struct mf_image image = open_ourselves();
	struct mf_cfi whole = { 0 };
	struct mf_frame_index index = { 0 };
	mf_cfi_load_eh_frame(&whole, &image);
	assert_true(whole.fdes.count > NEIGHBOURS);
	MF_EACH(fde, &whole.fdes) {
		const uint64_t addresses[] = { fde->span.start - 1, fde->span.start, fde->span.end - 1, fde->span.end };
		MF_EACH_IN(address, addresses)
			expect_same_fde(&index, &image, &whole, *address);
	}
	assert_false(index.has_whole);
	mf_frame_index_clear(&index);
	mf_cfi_free(&whole);
	mf_image_close(&image);
}

static void a_damaged_row_costs_no_fde(void **state)
{
	struct mf_image image = open_ourselves();
	struct mf_cfi whole = { 0 };
	mf_cfi_load_eh_frame(&whole, &image);
	GElf_Shdr table;
	assert_non_null(mf_image_section(&image, ".eh_frame_hdr", &table));
	unsigned seed = 1;
	for (int i = 0; i < DAMAGED_COPIES; i++) {
		unsigned char *bytes = malloc(image.identity.size);
		assert_int_equal(pread(image.fd, bytes, image.identity.size, 0), image.identity.size);
		size_t at = (size_t)rand_r(&seed) % (whole.fdes.count * ROW_SIZE);
		bytes[table.sh_offset + TABLE_HEADER_SIZE + at] ^= (unsigned char)(1 + rand_r(&seed) % UINT8_MAX);
		struct mf_image damaged;
		assert_true(mf_image_open_bytes(&damaged, bytes, image.identity.size));
		size_t row = at / ROW_SIZE;
		for (size_t near = row - MF_MIN(row, NEIGHBOURS); near < MF_MIN(row + NEIGHBOURS, whole.fdes.count);
		     near++) {
			struct mf_frame_index index = { 0 };
			expect_same_fde(&index, &damaged, &whole, whole.fdes.items[near].span.start);
			mf_frame_index_clear(&index);
		}
		mf_image_close(&damaged);
	}
	mf_cfi_free(&whole);
	mf_image_close(&image);
}

// As lld 14 leaves it, if some code lies before the table and some after.
static void a_table_whose_first_row_is_last_costs_no_fde(void **state)
{
	struct mf_image image = open_ourselves();
	struct mf_cfi whole = { 0 };
	mf_cfi_load_eh_frame(&whole, &image);
	GElf_Shdr table;
	assert_non_null(mf_image_section(&image, ".eh_frame_hdr", &table));
	unsigned char *bytes = malloc(image.identity.size);
	assert_int_equal(pread(image.fd, bytes, image.identity.size, 0), image.identity.size);
	size_t first = table.sh_offset + TABLE_HEADER_SIZE;
	size_t others = (whole.fdes.count - 1) * ROW_SIZE;
	memmove(bytes + first, bytes + first + ROW_SIZE, others);
	assert_int_equal(pread(image.fd, bytes + first + others, ROW_SIZE, (off_t)first), ROW_SIZE);
	struct mf_image rotated;
	assert_true(mf_image_open_bytes(&rotated, bytes, image.identity.size));
	struct mf_frame_index index = { 0 };
	expect_same_fde(&index, &rotated, &whole, whole.fdes.items[0].span.start);
	mf_frame_index_clear(&index);
	mf_image_close(&rotated);
	mf_cfi_free(&whole);
	mf_image_close(&image);
}

static void functions_are_named_as_by_the_whole_table(void **state)
{
	struct mf_image image = open_ourselves();
	struct mf_symbol_sources sources = { &image, &(struct mf_image){ 0 } };
	struct mf_symbols whole = { 0 };
	struct mf_function_index index = { 0 };
	mf_symbols_add(&whole, &image);
	mf_symbols_finish(&whole);
	assert_true(whole.list.count > 0);
	MF_EACH(symbol, &whole.list) {
		const uint64_t addresses[] = { symbol->span.start, symbol->span.end - 1, symbol->span.end };
		MF_EACH_IN(address, addresses) {
			const struct mf_symbol *found = mf_function_index_find(&index, sources, *address);
			const struct mf_symbol *wanted = mf_span_find(&whole.list, *address);
			assert_string_equal(found ? found->name : "", wanted ? wanted->name : "");
		}
	}
	assert_int_equal(mf_function_index_list(&index, sources)->list.count, whole.list.count);
	mf_function_index_clear(&index);
	mf_vec_free(&whole.list);
	mf_image_close(&image);
}

struct check {
	struct mf_symbol_search *search;
	const struct mf_image *image;
	size_t count;
};

static bool expect_found(const GElf_Sym *symbol, const char *name, void *arg)
{
	struct check *check = arg;
	mf_symbol_search_run(check->search, check->image, (const char *const[]){ name, "no such name", NULL }, NULL);
	size_t matches = 0;
	MF_EACH(found, &mf_symbol_search_answer(check->search, name)->symbols)
		matches += memcmp(found, symbol, sizeof *symbol) == 0;
	assert_true(matches > 0);
	assert_int_equal(mf_symbol_search_answer(check->search, "no such name")->symbols.count, 0);
	check->count++;
	return true;
}

static void every_symbol_is_found_by_its_name(void **state)
{
	struct mf_image image = open_ourselves();
	struct mf_share *share = mf_share_get(NULL, &mf_symbol_search_kind, &image, NULL);
	struct check check = { mf_share_lock(share), &image, 0 };
	mf_image_each_symbol(&image, expect_found, &check);
	assert_true(check.count > NAMES_SOUGHT);
	mf_share_unlock(share);
	mf_share_release(share);
	mf_image_close(&image);
}

static void a_share_goes_by_the_file_and_its_debug_file(void **state)
{
	struct mf_shares store = { .lock = PTHREAD_MUTEX_INITIALIZER };
	struct mf_image image = open_ourselves();
	struct mf_image again = open_ourselves();
	struct mf_image rewritten = again;
	rewritten.identity.changed_at++;
	struct mf_share *first = mf_share_get(&store, &mf_symbol_search_kind, &image, NULL);
	mf_share_release(first);
	mf_image_close(&image);
	struct mf_share *shares[] = {
		mf_share_get(&store, &mf_symbol_search_kind, &again, NULL),
		mf_share_get(&store, &mf_symbol_search_kind, &rewritten, NULL),
		mf_share_get(&store, &mf_symbol_search_kind, &again, &rewritten),
	};
	assert_ptr_equal(shares[0], first);
	assert_int_equal(store.all.count, MF_COUNT(shares));
	MF_EACH_IN(share, shares)
		mf_share_release(*share);
	mf_image_close(&again);
	mf_shares_free(&store);
}

static void the_store_lets_go_of_files_that_nobody_uses(void **state)
{
	enum { FILES = 5000 };
	struct mf_shares store = { .lock = PTHREAD_MUTEX_INITIALIZER };
	struct mf_image image = { .identity.inode = 1 };
	struct mf_share *held = mf_share_get(&store, &mf_symbol_search_kind, &image, NULL);
	for (image.identity.inode = 2; image.identity.inode < FILES; image.identity.inode++)
		mf_share_release(mf_share_get(&store, &mf_symbol_search_kind, &image, NULL));
	assert_true(store.all.count < FILES / 2);
	image.identity.inode = 1;
	assert_ptr_equal(mf_share_get(&store, &mf_symbol_search_kind, &image, NULL), held);
	mf_share_release(held);
	mf_share_release(held);
	mf_shares_free(&store);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_linkers_table_gives_every_fde),
		cmocka_unit_test(a_damaged_row_costs_no_fde),
		cmocka_unit_test(a_table_whose_first_row_is_last_costs_no_fde),
		cmocka_unit_test(functions_are_named_as_by_the_whole_table),
		cmocka_unit_test(every_symbol_is_found_by_its_name),
		cmocka_unit_test(a_share_goes_by_the_file_and_its_debug_file),
		cmocka_unit_test(the_store_lets_go_of_files_that_nobody_uses),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

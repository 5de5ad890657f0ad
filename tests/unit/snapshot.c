// A snapshot's states, its misses and its forecast, over a target whose every word holds its address plus a version.
#include "target/snapshot.h"
#include "unit.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEAP UINT64_C(0x10000)
#define STACK UINT64_C(0x800000)
#define UNMAPPED UINT64_C(0x900000)

static uint64_t version;
static struct mf_snapshot snapshot;
static struct mf_forecast forecast;

static void read_words(struct mf_target *target, struct mf_read *reads, size_t count)
{
	for (struct mf_read *read = reads; read < reads + count; read++) {
		read->done = read->address < UNMAPPED ? read->size : 0;
		for (size_t i = 0; i < read->done / MF_WORD; i++)
			((uint64_t *)read->buffer)[i] = read->address + i * MF_WORD + version;
	}
}

static const struct mf_target_ops ops = { .read = read_words };
static struct mf_target target = { .ops = &ops };

static void open_snapshot(void)
{
	mf_snapshot_plan(&snapshot, &target, &forecast);
	mf_snapshot_open(&snapshot, (struct mf_span){ STACK, STACK + MF_PAGE_SIZE });
}

static bool can_read(uint64_t address)
{
	return mf_snapshot_read(&snapshot, address, NULL, MF_WORD);
}

static int tear_down(void **state)
{
	mf_snapshot_free(&snapshot);
	mf_vec_free(&forecast.pages);
	version = 0;
	return 0;
}

static void a_closed_snapshot_keeps_its_instant_and_records_what_it_lacks(void **state)
{
	open_snapshot();
	assert_true(can_read(HEAP));
	mf_snapshot_close(&snapshot);
	version++;
	assert_int_equal(mf_snapshot_word_or_zero(&snapshot, HEAP + MF_WORD), HEAP + MF_WORD);
	assert_int_equal(mf_snapshot_word_or_zero(&snapshot, STACK), STACK);
	assert_int_equal(snapshot.miss_count, 0);
	assert_int_equal(mf_snapshot_word_or_zero(&snapshot, 2 * HEAP), 0);
	assert_int_equal(snapshot.miss_count, 1);
	assert_int_equal(snapshot.misses[0].address, 2 * HEAP);
	assert_int_equal(mf_snapshot_missed_stack(&snapshot), 0);
}

static void memory_that_the_target_lacks_is_no_miss(void **state)
{
	open_snapshot();
	assert_false(can_read(UNMAPPED));
	mf_snapshot_close(&snapshot);
	assert_false(can_read(UNMAPPED));
	assert_false(can_read(0));
	assert_int_equal(snapshot.miss_count, 0);
}

static void a_missed_page_is_in_the_next_snapshot_but_a_stack_or_a_forgotten_one_is_not(void **state)
{
	uint64_t word;
	open_snapshot();
	mf_snapshot_close(&snapshot);
	assert_false(can_read(HEAP) || can_read(HEAP + MF_WORD));
	assert_false(mf_snapshot_stack_word(&snapshot, STACK + MF_PAGE_SIZE, &word));
	assert_int_equal(mf_snapshot_missed_stack(&snapshot), STACK + MF_PAGE_SIZE);
	size_t misses = snapshot.miss_count;
	assert_false(can_read(2 * HEAP));
	mf_snapshot_forget_misses(&snapshot, misses);
	mf_snapshot_update_forecast(&snapshot, &forecast);
	assert_int_equal(forecast.pages.count, 1);

	open_snapshot();
	mf_snapshot_close(&snapshot);
	assert_true(can_read(HEAP));
	assert_int_equal(snapshot.miss_count, 0);
}

static void misses_beyond_the_record_are_counted(void **state)
{
	open_snapshot();
	mf_snapshot_close(&snapshot);
	for (uint64_t i = 0; i <= MF_MAX_RECORDED_MISSES; i++)
		assert_false(can_read(HEAP + i * MF_PAGE_SIZE));
	assert_int_equal(snapshot.miss_count, MF_MAX_RECORDED_MISSES + 1);
	mf_snapshot_update_forecast(&snapshot, &forecast);
	assert_int_equal(forecast.pages.count, MF_MAX_RECORDED_MISSES);
}

static void a_cache_has_each_page_as_it_was_when_first_read(void **state)
{
	mf_snapshot_cache_present(&snapshot, &target);
	assert_true(can_read(HEAP));
	version++;
	assert_int_equal(mf_snapshot_word_or_zero(&snapshot, HEAP), HEAP);
	assert_int_equal(mf_snapshot_word_or_zero(&snapshot, 2 * HEAP), 2 * HEAP + version);
}

static void reading_a_planned_snapshot_is_a_bug(void **state)
{
	pid_t child = fork();
	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		close(STDERR_FILENO);
		mf_snapshot_plan(&snapshot, &target, NULL);
		_exit(can_read(HEAP));
	}
	int status;
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

#define TEST(name) cmocka_unit_test_teardown(name, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_closed_snapshot_keeps_its_instant_and_records_what_it_lacks),
		TEST(memory_that_the_target_lacks_is_no_miss),
		TEST(a_missed_page_is_in_the_next_snapshot_but_a_stack_or_a_forgotten_one_is_not),
		TEST(misses_beyond_the_record_are_counted),
		TEST(a_cache_has_each_page_as_it_was_when_first_read),
		TEST(reading_a_planned_snapshot_is_a_bug),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

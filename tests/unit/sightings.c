// The BPF program leaves out an object that it has seen in the same copy, and must not take another copy's for that.
#include "kernel/protocol.h"
#include "unit.h"

static void nearby_objects_at_nearby_times_have_different_keys(void **state)
{
	enum { REACH = 1 << 20, ALIGNMENT = 16 };
	const uint64_t time = UINT64_C(0x123456789abc);
	const uint64_t address = UINT64_C(0x7f0123456780);
	for (uint64_t bits = ALIGNMENT; bits < REACH; bits += ALIGNMENT)
		assert_true(mf_sighting_key(time, address) != mf_sighting_key(time ^ bits, address ^ bits));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(nearby_objects_at_nearby_times_have_different_keys) };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

// The memory that an instruction uses, by which a fault's address is confirmed and close watchpoints are told apart.
#include "arch/aarch64/accesses.h"
#include "base/util.h"
#include "unit.h"

enum { BASE = 0x1000, STACK = 0x8000 };

static const struct mf_registers registers = {
	.value = { [1] = BASE, [2] = 5, [3] = UINT32_MAX, [4] = UINT64_C(0xab) << 56 | BASE, [MF_SP] = STACK },
	.known = MF_ALL_REGISTERS,
};

// Where the access starts if the instruction is about to run, and if it has run; 0 if that cannot be told.
static const struct example {
	uint32_t instruction;
	uint64_t size, before, after;
} examples[] = {
	{ 0x79400c20, 2, BASE + 6, BASE + 6 },	  // ldrh w0, [x1, #6]
	{ 0x78402c20, 2, BASE + 2, BASE },	  // ldrh w0, [x1, #2]!
	{ 0x38402420, 1, BASE, BASE - 2 },	  // ldrb w0, [x1], #2
	{ 0x785fe020, 2, BASE - 2, BASE - 2 },	  // ldurh w0, [x1, #-2]
	{ 0x78627820, 2, BASE + 10, BASE + 10 },  // ldrh w0, [x1, x2, lsl #1]
	{ 0x7863d820, 2, BASE - 2, BASE - 2 },	  // ldrh w0, [x1, w3, sxtw #1]
	{ 0xf9400421, 8, BASE + 8, 0 },		  // ldr x1, [x1, #8]
	{ 0x78626822, 2, BASE + 5, 0 },		  // ldrh w2, [x1, x2]
	{ 0xf9000421, 8, BASE + 8, BASE + 8 },	  // str x1, [x1, #8]
	{ 0x3dc00821, 16, BASE + 32, BASE + 32 }, // ldr q1, [x1, #32]
	{ 0xa9be7bfd, 16, STACK - 32, STACK },	  // stp x29, x30, [sp, #-32]!
	{ 0xad410420, 32, BASE + 32, BASE + 32 }, // ldp q0, q1, [x1, #32]
	{ 0x48dffc20, 2, BASE, BASE },		  // ldarh w0, [x1]
	{ 0xb8e00020, 4, BASE, BASE },		  // ldaddal w0, w0, [x1]
	{ 0x3900009f, 1, BASE, BASE },		  // strb wzr, [x4]
	{ 0x91001020, 0, 0, 0 },		  // add x0, x1, #4
	{ 0x58000000, 0, 0, 0 },		  // ldr x0, .
};

static void check(const struct example *example, bool has_run, uint64_t start)
{
	struct mf_span found = mf_memory_accessed_by(example->instruction, &registers, has_run);
	if (found.start != start || mf_span_size(found) != (start ? example->size : 0))
		fail_msg("%#x gives %#lx to %#lx", example->instruction, found.start, found.end);
}

static void each_way_of_addressing(void **state)
{
	MF_EACH_IN(example, examples) {
		check(example, false, example->before);
		check(example, true, example->after);
	}
}

static void an_unknown_base_gives_nothing(void **state)
{
	struct mf_registers some = registers;
	some.known &= ~MF_REGISTER_BIT(1);
	assert_int_equal(mf_span_size(mf_memory_accessed_by(examples[0].instruction, &some, false)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_way_of_addressing),
		cmocka_unit_test(an_unknown_base_gives_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

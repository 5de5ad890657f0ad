// What the code ahead of a pc says of its frame, and what the kernel's copy says of a thread's call.
#include "arch/aarch64/instruction.h"
#include "arch/registers.h"
#include "unit.h"
#include "unwind/epilogue.h"

#include <string.h>
#include <sys/syscall.h>

enum { START = 0x10000, LONGEST_FUNCTION = 4, RECORD_SIZE = 16 };

#define SAVE_RECORD 0xa9bf7bfd	    // stp x29, x30, [sp, #-16]!
#define RESTORE_RECORD 0xa8c17bfd   // ldp x29, x30, [sp], #16
#define WORK 0x91000400		    // add x0, x0, #1
#define JUMP_AWAY 0x14000400	    // b .+4096
#define JUMP_BY_REGISTER 0xd61f0200 // br x16

static const uint32_t *function;

static void read_function(struct mf_target *target, struct mf_read *reads, size_t count)
{
	for (struct mf_read *read = reads; read < reads + count; read++) {
		uint64_t offset = read->address - START;
		uint64_t size = LONGEST_FUNCTION * MF_INSTRUCTION_SIZE;
		read->done = offset < size && read->size <= size - offset ? read->size : 0;
		if (read->done)
			memcpy(read->buffer, (const char *)function + offset, read->done);
	}
}

static struct mf_rule rule_at(const uint32_t code[LONGEST_FUNCTION], unsigned index)
{
	static const struct mf_target_ops ops = { .read = read_function };
	struct mf_rule rule;
	function = code;
	mf_rule_from_epilogue(&(struct mf_target){ .ops = &ops },
			      (struct mf_span){ START, START + LONGEST_FUNCTION * MF_INSTRUCTION_SIZE },
			      START + index * MF_INSTRUCTION_SIZE, &rule);
	return rule;
}

static void a_jump_after_the_epilogue_is_a_tail_call(void **state)
{
	static const uint32_t code[] = { SAVE_RECORD, WORK, RESTORE_RECORD, JUMP_AWAY };
	struct mf_rule in_body = rule_at(code, 1);
	struct mf_rule at_jump = rule_at(code, 3);
	assert_true(mf_has_plain_frame(&in_body) && mf_has_plain_frame(&at_jump));
	assert_int_equal(in_body.cfa.offset, RECORD_SIZE);
	assert_int_equal(at_jump.cfa.offset, 0);
}

// Elsewhere it may be that of a switch.
static void a_jump_by_a_register_is_a_tail_call_only_after_the_epilogue(void **state)
{
	static const uint32_t leaving[] = { SAVE_RECORD, RESTORE_RECORD, WORK, JUMP_BY_REGISTER };
	static const uint32_t staying[] = { SAVE_RECORD, WORK, WORK, JUMP_BY_REGISTER };
	assert_int_equal(rule_at(leaving, 2).kind, MF_RULE_PLAIN);
	assert_int_equal(rule_at(staying, 2).kind, MF_RULE_NO_INFO);
}

static void a_leafs_jump_is_a_tail_call(void **state)
{
	static const uint32_t code[] = { WORK, WORK, WORK, JUMP_AWAY };
	struct mf_rule rule = rule_at(code, 1);
	assert_true(mf_has_plain_frame(&rule));
	assert_int_equal(rule.changed[0].base, MF_X30);
}

// As a JIT's function does when it leaves for a stub that it shares with others.
static void a_jump_that_keeps_the_frame_is_no_tail_call(void **state)
{
	static const uint32_t code[] = { SAVE_RECORD, WORK, WORK, JUMP_AWAY };
	for (unsigned index = 1; index < LONGEST_FUNCTION; index++)
		assert_int_equal(rule_at(code, index).kind, MF_RULE_NO_INFO);
}

static uint64_t first_register_in(long call, uint64_t x0, uint64_t first_argument)
{
	const uint64_t copied[MF_COPIED_WORDS] = {
		[MF_X0] = x0, [MF_COPIED_FIRST_ARGUMENT] = first_argument, [MF_COPIED_SYSCALL] = (uint64_t)call
	};
	struct mf_position position;
	mf_position_from_kernel(copied, &position);
	return position.registers.value[MF_X0];
}

// Only by its result does the walk tell a new thread, which has no caller, from its parent.
static void a_new_thread_keeps_its_result(void **state)
{
	enum { ARGUMENT = 7, CHILD = 1234 };
	assert_int_equal(first_register_in(SYS_clone, 0, ARGUMENT), 0);
	assert_int_equal(first_register_in(SYS_clone3, 0, ARGUMENT), 0);
	assert_int_equal(first_register_in(SYS_clone, CHILD, ARGUMENT), ARGUMENT);
	assert_int_equal(first_register_in(SYS_read, 0, ARGUMENT), ARGUMENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_jump_after_the_epilogue_is_a_tail_call),
		cmocka_unit_test(a_jump_by_a_register_is_a_tail_call_only_after_the_epilogue),
		cmocka_unit_test(a_leafs_jump_is_a_tail_call),
		cmocka_unit_test(a_jump_that_keeps_the_frame_is_no_tail_call),
		cmocka_unit_test(a_new_thread_keeps_its_result),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

// Machine code: the instruction decoder, and the readers of prologues, epilogues and addresses that rest on it.
#include "support/fake_target.h"
#include "support/seed.h"
#include "target/aarch64/code.h"
#include "unwind/aarch64/prologue.h"
#include "unwind/epilogue.h"

static void save(const uint32_t *code, size_t size)
{
	struct seed seed = { 0 };
	seed_add(&seed, code, size);
	seed_save(&seed);
}

void write_seeds(void)
{
	// stp x29, x30, [sp, #-32]!; mov x29, sp; str x19, [sp, #16]; cbz x0, over the call; blr x0;
	// ldr x19, [sp, #16]; ldp x29, x30, [sp], #32; ret
	static const uint32_t framed[] = { 0xa9be7bfd, 0x910003fd, 0xf9000bf3, 0xb4000040,
					   0xd63f0000, 0xf9400bf3, 0xa8c27bfd, 0xd65f03c0 };
	// mov x12, #4096; add sp, sp, x12; adrp x16, .; ldr x17, [x16, #8]; ldr x30, [sp], #16; br x17
	static const uint32_t tail_call[] = { 0xd282000c, 0x8b2c63ff, 0x90000010, 0xf9400611, 0xf84107fe, 0xd61f0220 };
	save(framed, sizeof framed);
	save(tail_call, sizeof tail_call);
}

static void decode_all(const struct mf_code_copy *code)
{
	struct mf_prologue prologue = { 0 };
	for (uint64_t address = code->span.start; address < code->span.end; address += MF_INSTRUCTION_SIZE) {
		struct mf_decoded at = mf_decode_in_copy(code, address);
		REQUIRE(MF_MAX(at.first, MF_MAX(at.second, at.base)) <= MF_NO_REGISTER && !(at.clobbered >> MF_SP));
		mf_follow_prologue(&prologue, &at);
		REQUIRE(prologue.sp >= 0);
	}
	uint64_t variable;
	for (size_t at = 0; mf_code_next_variable(code, &at, &variable);)
		REQUIRE(at <= mf_span_size(code->span));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mf_span span = { FAKE_MEMORY_START, FAKE_MEMORY_START + size };
	decode_all(&(struct mf_code_copy){ span, (unsigned char *)data });
	struct fake_target fake;
	struct mf_rule rule;
	fake_target_init(&fake, data, size);
	mf_rule_from_epilogue(&fake.target, span, span.start, &rule);
	REQUIRE(rule.kind == MF_RULE_NO_INFO ||
		(rule.count <= MF_COUNT(rule.changed) && rule.changed->number == MF_PC && rule.cfa.offset >= 0));
	fake_target_deinit(&fake);
	return 0;
}

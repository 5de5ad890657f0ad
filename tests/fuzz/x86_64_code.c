// Machine code: the instruction decoder, and the search for a function's epilogue that rests on it.
#include "arch/x86_64/instruction.h"
#include "support/fake_target.h"
#include "support/seed.h"
#include "unwind/epilogue.h"

void write_seeds(void)
{
	// push rbp; mov rbp, rsp; push rbx; sub rsp, 24; je over a nop; call rax; add rsp, 24; pop rbx; pop rbp; ret
	seed_save_text("\x55\x48\x89\xe5\x53\x48\x83\xec\x18\x74\x01\x90\xff\xd0\x48\x83\xc4\x18\x5b\x5d\xc3");
	// vzeroupper; lea rsp, [rbp - 8]; pop r15; jmp over a nop; leave; ret
	seed_save_text("\xc5\xf8\x77\x48\x8d\x65\xf8\x41\x5f\xeb\x01\x90\xc9\xc3");
}

// An instruction is made of its own bytes, and needs them all.
static void decode(const uint8_t *data, size_t size)
{
	struct mf_decoded first;
	struct mf_decoded again;
	if (!mf_decode(data, size, &first))
		return;
	REQUIRE(first.length && first.length <= MF_MIN(size, MF_LONGEST_INSTRUCTION));
	REQUIRE(mf_decode(data, first.length, &again) && again.length == first.length);
	REQUIRE(!mf_decode(data, first.length - 1, &again));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	decode(data, size);
	struct fake_target fake;
	struct mf_rule rule;
	fake_target_init(&fake, data, size);
	mf_rule_from_epilogue(&fake.target, (struct mf_span){ FAKE_MEMORY_START, FAKE_MEMORY_START + size },
			      FAKE_MEMORY_START, &rule);
	REQUIRE(rule.kind == MF_RULE_NO_INFO ||
		(rule.count <= MF_COUNT(rule.changed) && rule.changed->number == MF_RIP));
	fake_target_deinit(&fake);
	return 0;
}

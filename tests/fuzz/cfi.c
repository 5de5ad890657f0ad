// An .eh_frame as a JIT gives it: our index of it, and the rules that we learn from it through libunwind.
#include "support/fake_target.h"
#include "support/frame_table.h"
#include "unwind/learning.h"

#define TABLE_ADDRESS UINT64_C(0x400000)

void write_seeds(void)
{
	static const char *const augmentations[] = { "zR", "zPLR", "zRS" };
	MF_EACH_IN(augmentation, augmentations) {
		struct seed seed = { 0 };
		seed_add_frame_table(&seed, *augmentation);
		seed_save(&seed);
	}
}

// Each word holds its own address.
static bool read_stack(void *arg, uint64_t address, uint64_t *ret)
{
	*ret = address;
	return address >= FAKE_MEMORY_START;
}

static void step(struct mf_accessors *accessors, struct mf_instruction at)
{
	struct mf_stack_reader stack = { read_stack, NULL };
	struct mf_registers registers = { 0 };
	mf_register_set(&registers, MF_RSP, FAKE_MEMORY_START);
	mf_register_set(&registers, MF_RBP, FAKE_MEMORY_START + MF_PAGE_SIZE);
	struct mf_rule rule;
	struct mf_step unused;
	mf_rule_learn(accessors, at, &rule);
	if (rule.kind == MF_RULE_PLAIN)
		mf_rule_apply_through(&rule, stack, &registers);
	else
		mf_accessors_step(accessors, at, &registers, stack, &unused);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mf_accessors *accessors = mf_accessors_create(NULL);
	struct mf_jit_details *details = mf_jit_details_create();
	REQUIRE(accessors && details);
	mf_cfi_adopt(&details->cfi, copy_bytes(data, size), size, TABLE_ADDRESS, NULL, 0);
	const struct mf_jit_code code = { .details = details };
	uint64_t last_start = 0;
	MF_EACH(fde, &details->cfi.fdes) {
		REQUIRE(fde->offset < size && last_start <= fde->span.start && fde->span.start < fde->span.end);
		last_start = fde->span.start;
		step(accessors, (struct mf_instruction){ fde->span.start, &code });
		step(accessors, (struct mf_instruction){ fde->span.end - 1, &code });
	}
	mf_jit_details_release(details);
	mf_accessors_destroy(accessors);
	return 0;
}

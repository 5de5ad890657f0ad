// steps FILE STRIDE: steps out of every STRIDE-th address of each function in FILE's .eh_frame, over made-up registers
// and memory. Prints each outcome that differs from the one before, so that versions of libunwind can be compared.
#include "unwind/learning.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#define REGISTER_SPACING UINT64_C(0x1000000)
#define LOADED_MARK UINT64_C(0x100000000)

// Each word tells where it was loaded from, and through how many loads.
static bool read_stack(void *arg, uint64_t address, uint64_t *ret)
{
	*ret = address + LOADED_MARK;
	return true;
}

struct outcome {
	uint64_t status, rule_kind, signal;
	uint64_t registers[MF_REGISTER_COUNT], slots[MF_CALLEE_SAVED_COUNT];
};

static struct outcome step_out_of(struct mf_accessors *accessors, struct mf_instruction at)
{
	struct mf_registers registers = { 0 };
	for (unsigned number = 0; number < MF_GENERAL_REGISTERS; number++)
		mf_register_set(&registers, number, (number + 1) * REGISTER_SPACING);
	struct mf_rule rule;
	mf_rule_learn(accessors, at, &rule);
	struct mf_step step;
	struct outcome outcome = {
		.status = mf_accessors_step(accessors, at, &registers, (struct mf_stack_reader){ read_stack, NULL },
					    &step),
		.rule_kind = rule.kind,
	};
	if (outcome.status != MF_UNWIND_OK)
		return outcome;
	outcome.signal = step.signal;
	for (unsigned number = 0; number < MF_REGISTER_COUNT; number++)
		outcome.registers[number] = mf_register_known(&step.caller, number) ? step.caller.value[number] : 0;
	memcpy(outcome.slots, step.slots, sizeof outcome.slots);
	return outcome;
}

static void print(uint64_t address, const struct outcome *outcome)
{
	const char *verdict = outcome->status == MF_UNWIND_ROOT ? "root" : outcome->signal ? "signal" : "caller";
	bool has_failed = outcome->status != MF_UNWIND_OK && outcome->status != MF_UNWIND_ROOT;
	printf("%" PRIx64 " %s %" PRIu64, address, has_failed ? "failed" : verdict, outcome->rule_kind);
	MF_EACH_IN(value, outcome->registers)
		printf(" %" PRIx64, *value);
	MF_EACH_IN(slot, outcome->slots)
		printf(" %" PRIx64, *slot);
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct mf_image image;
	struct mf_accessors *accessors = mf_accessors_create(NULL);
	if (!accessors || !mf_image_open_fd(&image, open(argv[1], O_RDONLY | O_CLOEXEC)))
		return EXIT_FAILURE;
	struct mf_jit_details details = { 0 };
	mf_cfi_load_eh_frame(&details.cfi, &image);
	const struct mf_jit_code code = { .details = &details };
	uint64_t stride = strtoul(argv[2], NULL, 0);
	MF_EACH(fde, &details.cfi.fdes) {
		struct outcome last = { 0 };
		for (uint64_t address = fde->span.start; address < fde->span.end; address += stride) {
			struct outcome outcome = step_out_of(accessors, (struct mf_instruction){ address, &code });
			if (address == fde->span.start || memcmp(&outcome, &last, sizeof last) != 0)
				print(address, &outcome);
			last = outcome;
		}
	}
	mf_cfi_free(&details.cfi);
	mf_image_close(&image);
	mf_accessors_destroy(accessors);
	return EXIT_SUCCESS;
}

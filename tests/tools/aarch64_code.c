// code decode: reads lines of an address and an instruction, and prints what the decoder makes of each.
// code follow FILE: reads lines of a function's start, its end and a pc, which are offsets in FILE, and prints the rule
// that the way to a return gives. All input is hexadecimal.
#include "target/aarch64/code.h"
#include "unwind/epilogue.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define LINE_SIZE 256

static int file;

static bool read_numbers(uint64_t *ret, size_t count)
{
	char line[LINE_SIZE];
	char *next = fgets(line, sizeof line, stdin);
	for (size_t i = 0; next && i < count; i++)
		ret[i] = strtoull(next, &next, 16);
	return next;
}

static void decode(uint64_t address, uint64_t instruction)
{
	struct mf_decoded at = mf_decode((uint32_t)instruction, address);
	uint64_t written = 0;
	for (unsigned number = 0; number < MF_GENERAL_REGISTERS; number++)
		written |= (uint64_t)(mf_writes_register(&at, number) || (at.writeback && at.base == number)) << number;
	printf("%d %u %u %u %" PRId64 " %" PRId64 " %" PRIu64 "\n", at.operation, at.first, at.second, at.base,
	       at.value, at.writeback, written);
}

static void read_file(struct mf_target *target, struct mf_read *reads, size_t count)
{
	for (struct mf_read *read = reads; read < reads + count; read++) {
		ssize_t done = pread(file, read->buffer, read->size, (off_t)read->address);
		read->done = done < 0 ? 0 : (size_t)done;
	}
}

// In readelf's notation.
static void follow(struct mf_span function, uint64_t pc)
{
	static const struct mf_target_ops ops = { .read = read_file };
	struct mf_rule rule;
	mf_rule_from_epilogue(&(struct mf_target){ .ops = &ops }, function, pc, &rule);
	if (rule.kind == MF_RULE_PLAIN)
		printf("CFA=%s%+d", rule.cfa.base == MF_SP ? "sp" : "x29", rule.cfa.offset);
	for (const struct mf_register_rule *each = rule.changed; each < rule.changed + rule.count; each++) {
		printf(each->number == MF_PC ? " ra=" : " x%d=", each->number);
		if (each->recipe == MF_RECIPE_LOAD && each->base == MF_BASE_CFA)
			printf("c%+d", each->offset);
		else
			putchar(each->recipe == MF_RECIPE_ADD && each->base == MF_X30 && !each->offset ? 'u' : '?');
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	uint64_t numbers[3];
	if (strcmp(argv[1], "decode") == 0) {
		while (read_numbers(numbers, 2))
			decode(numbers[0], numbers[1]);
		return EXIT_SUCCESS;
	}
	file = open(argv[2], O_RDONLY | O_CLOEXEC);
	while (file >= 0 && read_numbers(numbers, MF_COUNT(numbers)))
		follow((struct mf_span){ numbers[0], numbers[1] }, numbers[2]);
	return file < 0;
}

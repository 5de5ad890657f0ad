#include "target/start_vector.h"

#include <elf.h>

// The vector ends just below the arguments' text, but for a random gap of up to 8 kB.
#define SEARCHED_SIZE (16 * MF_KIB)

static struct mf_start_vector parse(const Elf64_auxv_t *entries, size_t count)
{
	struct mf_start_vector vector = { 0 };
	for (const Elf64_auxv_t *entry = entries; entry < entries + count; entry++) {
		if (entry->a_type == AT_ENTRY)
			vector.entry_point = entry->a_un.a_val;
		else if (entry->a_type == AT_RANDOM)
			vector.random_bytes = entry->a_un.a_val;
	}
	vector.is_unfinished = !vector.entry_point;
	return vector;
}

// The program has its own copy on its first stack, after the pointers to the environment. A program may shorten that
// list, so the entry is searched for: nothing else there is a small number with an address after it.
static struct mf_start_vector search_first_stack(struct mf_live *live)
{
	char *stat = mf_proc_read(live->target.thread_directory, mf_thread_path(live->reader, "stat").text, NULL);
	struct mf_start_vector vector = { .is_unfinished = stat && !mf_proc_stat_field(stat, MF_STAT_CODE_START) };
	uint64_t end = mf_proc_stat_field(stat, MF_STAT_ARGUMENTS_START) & ~(MF_WORD - 1);
	uint64_t start = MF_MAX(mf_proc_stat_field(stat, MF_STAT_STACK_START), end - SEARCHED_SIZE);
	free(stat);
	uint64_t words[SEARCHED_SIZE / MF_WORD];
	if (start >= end || !mf_target_read(&live->target, start, words, end - start))
		return vector;
	// The search begins after the count of the arguments, which may be any small number.
	for (size_t i = 1; i + 1 < (end - start) / MF_WORD && !vector.entry_point; i++)
		if (words[i] == AT_ENTRY && words[i + 1] >= MF_PAGE_SIZE)
			vector.entry_point = words[i + 1];
	return vector;
}

struct mf_start_vector mf_read_start_vector(struct mf_live *live)
{
	size_t size = 0;
	Elf64_auxv_t *entries =
		(void *)mf_proc_read(live->target.thread_directory, mf_thread_path(live->reader, "auxv").text, &size);
	if (!entries) // the file is reserved for the process's owner
		return search_first_stack(live);
	struct mf_start_vector vector = parse(entries, size / sizeof *entries);
	free(entries);
	return vector;
}

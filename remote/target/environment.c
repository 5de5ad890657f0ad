#include "target/environment.h"

#include <stdio.h>

// Kubernetes adds several variables for each service of a cluster.
#define MAX_VARIABLES 65536
#define VARIABLES_AT_ONCE 128

// The first of two entries with one name counts, as for getenv.
static void note_entry(const char *entry, struct mf_setting *settings, size_t count)
{
	for (struct mf_setting *setting = settings; setting < settings + count; setting++) {
		size_t length = strlen(setting->name);
		if (setting->is_set || !mf_starts_with(entry, setting->name) || entry[length] != '=')
			continue;
		setting->is_set = true;
		snprintf(setting->value, sizeof setting->value, "%s", entry + length + 1);
	}
}

// False at the list's end.
static bool read_some_entries(struct mf_target *target, uint64_t address, struct mf_setting *settings, size_t count)
{
	uint64_t pointers[VARIABLES_AT_ONCE];
	struct mf_read list = { .address = address, .size = sizeof pointers, .buffer = pointers };
	target->ops->read(target, &list, 1);

	char entries[VARIABLES_AT_ONCE][MF_SETTING_SIZE] = { 0 };
	struct mf_read reads[VARIABLES_AT_ONCE];
	size_t listed = 0;
	for (; listed < list.done / MF_WORD && pointers[listed]; listed++)
		reads[listed] = (struct mf_read){ pointers[listed], MF_SETTING_SIZE - 1, .buffer = entries[listed] };
	if (listed)
		target->ops->read(target, reads, listed);
	for (size_t i = 0; i < listed; i++)
		if (reads[i].done == reads[i].size || memchr(entries[i], '\0', reads[i].done))
			note_entry(entries[i], settings, count);
	return listed == VARIABLES_AT_ONCE;
}

void mf_read_present_environment(struct mf_target *target, uint64_t variable_address, struct mf_setting *settings,
				 size_t count)
{
	uint64_t list;
	if (!variable_address || !mf_target_read(target, variable_address, &list, sizeof list) || !list)
		return;
	for (size_t first = 0; first < MAX_VARIABLES; first += VARIABLES_AT_ONCE)
		if (!read_some_entries(target, list + first * MF_WORD, settings, count))
			break;
}

void mf_read_first_environment(const struct mf_live *live, struct mf_setting *settings, size_t count)
{
	size_t size;
	char *text = mf_proc_read(live->target.thread_directory, mf_thread_path(live->reader, "environ").text, &size);
	for (size_t at = 0; text && at < size; at += strlen(text + at) + 1)
		note_entry(text + at, settings, count);
	free(text);
}

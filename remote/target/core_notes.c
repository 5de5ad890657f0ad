#include "target/core_notes.h"

#include "base/cursor.h"
#include "base/util.h"

#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/procfs.h>

#define OWNER "CORE"
#define OWNER_OF_MORE_REGISTERS "LINUX"
#define NOTE_ALIGNMENT 4

static bool read_struct(const struct mf_cursor *note, void *ret, size_t size)
{
	if (note->size < size)
		return false;
	memcpy(ret, note->data, size);
	return true;
}

// The kernel gives every thread the first thread's signal. A debugger's own SIGSTOP is no cause of death.
static bool add_thread(struct mf_core_notes *notes, const struct mf_cursor *note)
{
	struct elf_prstatus status;
	if (!read_struct(note, &status, sizeof status))
		return true;
	struct mf_core_thread thread = { .tid = status.pr_pid };
	if (!notes->threads.count && status.pr_cursig != SIGSTOP)
		thread.signal = status.pr_cursig;
	mf_position_from_core(status.pr_reg, &thread.position);
	return mf_vec_push(&notes->threads, thread);
}

static void read_thread_pointer(struct mf_core_notes *notes, const struct mf_cursor *note)
{
	if (notes->threads.count)
		read_struct(note, &notes->threads.items[notes->threads.count - 1].position.thread_pointer, MF_WORD);
}

static void read_signal(struct mf_core_notes *notes, const struct mf_cursor *note)
{
	siginfo_t info;
	struct mf_core_thread *thread = notes->threads.items;
	if (notes->threads.count != 1 || !read_struct(note, &info, sizeof info) || info.si_signo != thread->signal)
		return;
	// A signal that a process sent has a code of 0 or less. A fault with SI_KERNEL, as for an address that is not
	// canonical, comes without its address.
	bool is_fault = info.si_signo == SIGSEGV || info.si_signo == SIGBUS || info.si_signo == SIGILL ||
			info.si_signo == SIGFPE;
	thread->has_fault_address = is_fault && info.si_code > 0 && info.si_code != SI_KERNEL;
	thread->fault_address = thread->has_fault_address ? (uintptr_t)info.si_addr : 0;
}

static void read_process(struct mf_core_notes *notes, const struct mf_cursor *note)
{
	struct elf_prpsinfo info;
	if (!read_struct(note, &info, sizeof info))
		return;
	notes->identity = (struct mf_identity){ info.pr_pid, { info.pr_uid, info.pr_uid, info.pr_uid }, 0 };
	notes->parent = MF_MAX(info.pr_ppid, 0);
	snprintf(notes->name, sizeof notes->name, "%.*s", (int)sizeof info.pr_fname, info.pr_fname);
	snprintf(notes->command, sizeof notes->command, "%.*s", (int)sizeof info.pr_psargs, info.pr_psargs);
}

static void read_auxiliary_vector(struct mf_core_notes *notes, struct mf_cursor *note)
{
	while (!note->failed) {
		uint64_t type = mf_cursor_unsigned(note, MF_WORD);
		uint64_t value = mf_cursor_unsigned(note, MF_WORD);
		if (type == AT_ENTRY)
			notes->entry_point = value;
		else if (type == AT_SYSINFO_EHDR)
			notes->vdso = value;
	}
}

// The ranges come first, and then their paths.
static void read_files(struct mf_core_notes *notes, struct mf_cursor *ranges, FILE *mappings)
{
	enum { RANGE_SIZE = 3 * MF_WORD };
	uint64_t count = mf_cursor_unsigned(ranges, MF_WORD);
	uint64_t offset_unit = mf_cursor_unsigned(ranges, MF_WORD);
	if (count > (ranges->size - ranges->position) / RANGE_SIZE)
		return;
	struct mf_cursor paths = *ranges;
	paths.position += count * RANGE_SIZE;
	for (const char *path; count-- > 0 && (path = mf_cursor_string(&paths), !paths.failed);) {
		uint64_t start = mf_cursor_unsigned(ranges, MF_WORD);
		uint64_t end = mf_cursor_unsigned(ranges, MF_WORD);
		fprintf(mappings, "%" PRIx64 "-%" PRIx64 " ???? %" PRIx64 " 0:0 0 ", start, end,
			mf_cursor_unsigned(ranges, MF_WORD) * offset_unit);
		for (; *path; path++)
			*path == '\n' ? fputs("\\012", mappings) : fputc(*path, mappings);
		fputc('\n', mappings);
		notes->lists_files = true;
	}
}

static struct mf_cursor read_padded(struct mf_cursor *cursor, uint64_t size)
{
	size_t left = cursor->size - cursor->position;
	struct mf_cursor part = { .data = cursor->data + cursor->position, .size = size <= left ? size : 0 };
	cursor->failed |= size > left;
	cursor->position += MF_MIN(left, (size + NOTE_ALIGNMENT - 1) & ~(uint64_t)(NOTE_ALIGNMENT - 1));
	return part;
}

bool mf_core_notes_parse(struct mf_core_notes *notes, const unsigned char *bytes, size_t size, FILE *mappings)
{
	for (struct mf_cursor all = { .data = bytes, .size = size }; !mf_cursor_at_end(&all);) {
		uint64_t owner_size = mf_cursor_unsigned(&all, sizeof(uint32_t));
		uint64_t note_size = mf_cursor_unsigned(&all, sizeof(uint32_t));
		uint64_t type = mf_cursor_unsigned(&all, sizeof(uint32_t));
		struct mf_cursor owner = read_padded(&all, owner_size);
		struct mf_cursor note = read_padded(&all, note_size);
		if (all.failed)
			break;
		const char *owner_name = mf_cursor_string(&owner);
		if (type == MF_THREAD_POINTER_NOTE && strcmp(owner_name, OWNER_OF_MORE_REGISTERS) == 0)
			read_thread_pointer(notes, &note);
		if (strcmp(owner_name, OWNER) != 0)
			continue;
		if (type == NT_PRSTATUS && !add_thread(notes, &note))
			return false;
		if (type == NT_SIGINFO)
			read_signal(notes, &note);
		else if (type == NT_PRPSINFO)
			read_process(notes, &note);
		else if (type == NT_AUXV)
			read_auxiliary_vector(notes, &note);
		else if (type == NT_FILE)
			read_files(notes, &note, mappings);
	}
	return true;
}

// A core file: its segments and notes, the mappings that they make, and its memory.
#include "target/core.h"
#include "support/fake_target.h"
#include "support/seed.h"

#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/procfs.h>
#include <unistd.h>

#define NOTE_ALIGNMENT 4
#define OWNER "CORE"
enum { PROGRAM = 0x400000, PROGRAM_DATA = PROGRAM + MF_PAGE_SIZE, PROGRAM_END = PROGRAM_DATA + MF_PAGE_SIZE };
enum { VDSO = 0x700000 };

static void add_note(struct seed *notes, uint32_t type, const void *contents, size_t size)
{
	seed_add(notes, &(Elf64_Nhdr){ sizeof OWNER, (uint32_t)size, type }, sizeof(Elf64_Nhdr));
	seed_add_text(notes, OWNER);
	seed_align(notes, NOTE_ALIGNMENT);
	seed_add(notes, contents, size);
	seed_align(notes, NOTE_ALIGNMENT);
}

static void add_notes(struct seed *notes)
{
	static const struct elf_prstatus thread = { .pr_pid = FAKE_PID, .pr_cursig = SIGSEGV };
	static const struct elf_prpsinfo process = { .pr_pid = FAKE_PID,
						     .pr_fname = "python",
						     .pr_psargs = "python a" };
	static const siginfo_t fault = { .si_signo = SIGSEGV, .si_code = SEGV_MAPERR };
	static const uint64_t vector[] = { AT_ENTRY, PROGRAM, AT_SYSINFO_EHDR, VDSO };
	add_note(notes, NT_PRSTATUS, &thread, sizeof thread);
	add_note(notes, NT_PRPSINFO, &process, sizeof process);
	add_note(notes, NT_SIGINFO, &fault, sizeof fault);
	add_note(notes, NT_AUXV, vector, sizeof vector);
	// Their number and the unit of offsets, then the start, end and offset of each.
	struct seed files = { 0 };
	SEED_ADD_WORDS(&files, 2, MF_PAGE_SIZE, PROGRAM, PROGRAM_DATA, 0, PROGRAM_DATA, PROGRAM_END, 1);
	seed_add_text(&files, "/two\nlines");
	seed_add_text(&files, "/two\nlines (deleted)");
	add_note(notes, NT_FILE, files.bytes, files.size);
	add_note(notes, NT_PRSTATUS, &thread, sizeof thread);
}

// The core's own headers also serve as the first page of the program, and of the vDSO.
void write_seeds(void)
{
	enum { SEGMENTS = 3, HEADERS_SIZE = sizeof(Elf64_Ehdr) + SEGMENTS * sizeof(Elf64_Phdr) };
	struct seed notes = { 0 };
	add_notes(&notes);
	const Elf64_Ehdr header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
						 EV_CURRENT },
				    .e_type = ET_CORE,
				    .e_machine = MF_ELF_MACHINE,
				    .e_phoff = sizeof header,
				    .e_phnum = SEGMENTS };
	const Elf64_Phdr segments[SEGMENTS] = {
		{ PT_NOTE, .p_offset = HEADERS_SIZE, .p_filesz = notes.size },
		{ PT_LOAD, PF_X, .p_vaddr = PROGRAM, .p_filesz = HEADERS_SIZE, .p_memsz = MF_PAGE_SIZE },
		{ PT_LOAD, PF_W, .p_vaddr = VDSO, .p_filesz = HEADERS_SIZE, .p_memsz = MF_PAGE_SIZE },
	};
	struct seed seed = { 0 };
	seed_add(&seed, &header, sizeof header);
	seed_add(&seed, segments, sizeof segments);
	seed_add(&seed, notes.bytes, notes.size);
	seed_save(&seed);
}

struct descriptor_path {
	char text[sizeof "/proc/self/fd/2147483647"];
};

static struct descriptor_path path_of(int fd)
{
	struct descriptor_path path;
	snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
	return path;
}

// A directory that has been removed stays empty, so no input can make us open a real file.
static int empty_root(void)
{
	static int fd = -1;
	char path[] = P_tmpdir "/mixedframes-XXXXXX";
	if (fd < 0)
		REQUIRE(mkdtemp(path) && (fd = open(path, O_PATH | O_CLOEXEC)) >= 0 && rmdir(path) == 0);
	return fd;
}

static void use_core(struct mf_core *core)
{
	struct mf_target *target = &core->frozen.target;
	REQUIRE(core->notes.threads.count);
	MF_EACH(word, &core->command)
		read_text(*word);
	REQUIRE(!target->ops->list_mappings(target, &target->mappings));
	uint64_t last_end = 0;
	MF_EACH(mapping, &target->mappings.list) {
		REQUIRE(last_end <= mapping->span.start);
		last_end = mapping->span.end;
		unsigned char page[MF_PAGE_SIZE];
		mf_target_read(target, mapping->span.start, page, sizeof page);
		mf_target_read(target, mapping->span.end - 1, page, sizeof page);
		int fd = mapping->inode ? target->ops->open_mapped_file(target, mapping) : -1;
		if (fd >= 0)
			close(fd);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fake_target fake;
	struct mf_notices notices = { 0 };
	fake_target_init(&fake, NULL, 0);
	fake_target_append_to_file(&fake, data, size);
	struct descriptor_path file = path_of(fake.fd);
	struct descriptor_path root = path_of(empty_root());
	struct mf_core *core;
	// It is given as the program too, so that some file can match.
	struct mf_error *error = mf_core_open(file.text, file.text, root.text, &notices, &core);
	if (!error) {
		use_core(core);
		core->frozen.ops->close(&core->frozen);
	}
	mf_error_free(error);
	mf_notices_free(&notices);
	fake_target_deinit(&fake);
	return 0;
}

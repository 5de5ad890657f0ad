// The ways in which tiny_jit announces its code.
#include "tiny_jit.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#define UNW_LOCAL_ONLY
#include <libunwind.h>

#ifdef __aarch64__
enum { MACHINE = EM_AARCH64, RELATIVE_32 = R_AARCH64_PREL32 };
#else
enum { MACHINE = EM_X86_64, RELATIVE_32 = R_X86_64_PC32 };
#endif

// The GDB interface.

enum { NO_SECTION, TEXT, EH_FRAME, RELOCATIONS, SYMBOLS, STRINGS, SECTIONS };
#define SECTION_NAMES "\0.text\0.eh_frame\0"
#define FDE_ADDRESS_FIELD (EH_FRAME_FDE + 8)

struct gdb_entry {
	struct gdb_entry *next, *previous;
	void *image;
	uint64_t size;
	Elf64_Ehdr header;
	Elf64_Shdr sections[SECTIONS];
	unsigned char eh_frame[EH_FRAME_ROOM];
	Elf64_Rela relocation;
	Elf64_Sym symbols[2];
	char strings[sizeof SECTION_NAMES + sizeof((struct function *)0)->name];
};

__attribute__((used)) static volatile struct {
	uint32_t version, action;
	struct gdb_entry *relevant, *first;
} __jit_debug_descriptor = { .version = 1 };

#define IN_IMAGE(member) (offsetof(struct gdb_entry, member) - offsetof(struct gdb_entry, header))
#define SECTION(type, member, ...) \
	(Elf64_Shdr) \
	{ \
		.sh_type = (type), .sh_offset = IN_IMAGE(member), .sh_size = sizeof entry->member, __VA_ARGS__ \
	}

static struct gdb_entry *make_image(const struct function *function)
{
	struct gdb_entry *entry = calloc(1, sizeof *entry);
	entry->image = &entry->header;
	entry->size = sizeof *entry - offsetof(struct gdb_entry, header);
	entry->header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = MACHINE,
		.e_version = EV_CURRENT,
		.e_shoff = IN_IMAGE(sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTIONS,
		.e_shstrndx = STRINGS,
	};
	entry->sections[TEXT] = (Elf64_Shdr){ .sh_name = 1,
					      .sh_type = SHT_NOBITS,
					      .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
					      .sh_addr = (uintptr_t)function->code,
					      .sh_size = CODE_SIZE };
	entry->sections[EH_FRAME] = SECTION(SHT_PROGBITS, eh_frame, .sh_name = 1 + sizeof ".text",
					    .sh_flags = SHF_ALLOC, .sh_addr = (uintptr_t)function->eh_frame);
	entry->sections[SYMBOLS] = SECTION(SHT_SYMTAB, symbols, .sh_link = STRINGS, .sh_entsize = sizeof(Elf64_Sym));
	entry->sections[STRINGS] = SECTION(SHT_STRTAB, strings);
	memcpy(entry->eh_frame, function->eh_frame, EH_FRAME_ROOM);
	memcpy(entry->strings, SECTION_NAMES, sizeof SECTION_NAMES);
	memcpy(entry->strings + sizeof SECTION_NAMES, function->name, strlen(function->name));
	entry->symbols[1] = (Elf64_Sym){ .st_name = sizeof SECTION_NAMES,
					 .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
					 .st_shndx = TEXT,
					 .st_value = (uintptr_t)function->code,
					 .st_size = CODE_SIZE };
	return entry;
}

static void link_entry(struct function *function, struct gdb_entry *entry)
{
	entry->next = __jit_debug_descriptor.first;
	if (entry->next)
		entry->next->previous = entry;
	function->announcement = __jit_debug_descriptor.first = entry;
}

static void announce_linked_image(struct function *function)
{
	link_entry(function, make_image(function));
}

static struct gdb_entry *make_relocatable_image(const struct function *function)
{
	struct gdb_entry *entry = make_image(function);
	entry->header.e_type = ET_REL;
	entry->symbols[1].st_value = 0;
	memset(entry->eh_frame + FDE_ADDRESS_FIELD, 0, sizeof(int32_t));
	return entry;
}

// Only the table in memory has the code's address.
static void announce_unrelocated_image(struct function *function)
{
	link_entry(function, make_relocatable_image(function));
}

// Only the relocation has.
static void announce_relocatable_image(struct function *function)
{
	struct gdb_entry *entry = make_relocatable_image(function);
	entry->sections[EH_FRAME].sh_addr = 0;
	entry->sections[RELOCATIONS] = SECTION(SHT_RELA, relocation, .sh_link = SYMBOLS, .sh_info = EH_FRAME);
	entry->relocation = (Elf64_Rela){ .r_offset = FDE_ADDRESS_FIELD, .r_info = ELF64_R_INFO(1, RELATIVE_32) };
	link_entry(function, entry);
}

static void announce_image_without_table(struct function *function)
{
	struct gdb_entry *entry = make_image(function);
	entry->sections[EH_FRAME] = (Elf64_Shdr){ 0 };
	link_entry(function, entry);
}

static void announce_padded_image(struct function *function, size_t size)
{
	struct gdb_entry *entry = make_image(function);
	entry->image = memcpy(calloc(1, size), entry->image, entry->size);
	entry->size = size;
	link_entry(function, entry);
}

static void announce_huge_image(struct function *function)
{
	enum { HUGE_SIZE = 8 << 20 };
	announce_padded_image(function, HUGE_SIZE);
}

static void announce_oversized_image(struct function *function)
{
	enum { SIZE_OVER_THE_LIMIT = 129 << 20 };
	announce_padded_image(function, SIZE_OVER_THE_LIMIT);
}

static void announce_damaged_list(struct function *function)
{
	struct gdb_entry *junk = make_image(function);
	junk->size = UINT64_MAX;
	link_entry(function, junk);
	announce_linked_image(function);
	junk->next = __jit_debug_descriptor.first;
}

static void withdraw_image(struct function *function)
{
	struct gdb_entry *entry = function->announcement;
	if (entry->next)
		entry->next->previous = entry->previous;
	if (entry->previous)
		entry->previous->next = entry->next;
	else
		__jit_debug_descriptor.first = entry->next;
	free(entry);
}

// libunwind.

struct libunwind_entry {
	unw_dyn_info_t info;
	int32_t table[2];
};

static struct libunwind_entry *make_info(struct function *function, int32_t format)
{
	struct libunwind_entry *entry = function->announcement = calloc(1, sizeof *entry);
	entry->info.start_ip = (uintptr_t)function->code;
	entry->info.end_ip = entry->info.start_ip + CODE_SIZE;
	entry->info.format = format;
	entry->info.u.pi.name_ptr = (uintptr_t)function->name;
	return entry;
}

static void announce_table(struct function *function)
{
	struct libunwind_entry *entry = make_info(function, UNW_INFO_FORMAT_REMOTE_TABLE);
	entry->table[1] = offsetof(struct function, eh_frame) + EH_FRAME_FDE;
	entry->info.u.rti.segbase = (uintptr_t)function;
	entry->info.u.rti.table_len = 1;
	entry->info.u.rti.table_data = (uintptr_t)entry->table;
	_U_dyn_register(&entry->info);
}

static void announce_range(struct function *function)
{
	_U_dyn_register(&make_info(function, UNW_INFO_FORMAT_DYNAMIC)->info);
}

static void cancel(struct function *function)
{
	_U_dyn_cancel(function->announcement);
	free(function->announcement);
}

// libgcc.

void __register_frame(void *table);
void __deregister_frame(void *table);
const void *_Unwind_Find_FDE(void *pc, void *bases);

static void register_frame(struct function *function)
{
	__register_frame(function->eh_frame);
}

// As an exception would, this makes libgcc sort the table and move it to its other list.
static void register_and_search(struct function *function)
{
	void *bases[3];
	register_frame(function);
	if (!_Unwind_Find_FDE(function->code, bases))
		abort();
}

static void deregister_frame(struct function *function)
{
	__deregister_frame(function->eh_frame);
}

// perf's files.

static int create(const char *directory, const char *prefix, const char *suffix)
{
	char path[64];
	snprintf(path, sizeof path, "%s/%s-%d.%s", directory, prefix, getpid(), suffix);
	return open(path, O_CREAT | O_RDWR | O_APPEND, 0600);
}

static void write_map_line(struct function *function)
{
	static int map;
	if (!map)
		map = create("/tmp", "perf", "map");
	dprintf(map, "%lx %x %s\n", (unsigned long)function->code, CODE_SIZE, function->name);
}

// What V8 does.
static uint32_t signature;
static uint64_t line_shift;

static void write_record(uint32_t kind, const uint64_t *words, size_t word_count, const void *rest, size_t rest_size)
{
	static int dump;
	if (!dump) {
		dump = create(".", "jit", "dump");
		uint32_t header[10] = { 0x4a695444, 1, sizeof header, MACHINE, signature, (uint32_t)getpid() };
		if (write(dump, header, sizeof header) < 0 ||
		    mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) == MAP_FAILED)
			abort();
	}
	uint32_t prefix[4] = { kind, (uint32_t)(sizeof prefix + word_count * sizeof *words + rest_size) };
	if (write(dump, prefix, sizeof prefix) < 0 || write(dump, words, word_count * sizeof *words) < 0 ||
	    write(dump, rest, rest_size) < 0)
		abort();
}

enum { CODE_LOAD, CODE_MOVE, DEBUG_INFO, UNWINDING_INFO = 4, FUTURE_RECORD = 99 };

static void write_load(const struct function *function, uint64_t address)
{
	write_record(DEBUG_INFO, (uint64_t[]){ address, 1, address + line_shift, SOURCE_LINE }, 4, SOURCE_FILE,
		     sizeof SOURCE_FILE);
	write_record(UNWINDING_INFO, (uint64_t[]){ EH_FRAME_ROOM, 0, EH_FRAME_ROOM }, 3, function->eh_frame,
		     EH_FRAME_ROOM);
	write_record(FUTURE_RECORD, NULL, 0, "odd", strlen("odd"));
	write_record(CODE_LOAD, (uint64_t[]){ 0, address, address, CODE_SIZE, 0 }, 5, function->name,
		     strlen(function->name) + 1);
}

static void write_dump_records(struct function *function)
{
	write_load(function, (uintptr_t)function->code);
}

static void write_records_as_v8(struct function *function)
{
	signature = 0xdeadbeef;
	line_shift = 0x40;
	write_dump_records(function);
}

static void write_moved_records(struct function *function)
{
	uint64_t address = (uintptr_t)function->code;
	uint64_t before = address + FUNCTION_ROOM / 2;
	write_load(function, before);
	write_record(CODE_MOVE, (uint64_t[]){ 0, address, before, address, CODE_SIZE, 0 }, 6, "", 0);
}

static void say_nothing(struct function *function)
{
}

const struct way *find_way(const char *name)
{
	static const struct way ways[] = {
		{ "gdb", false, announce_linked_image, withdraw_image },
		{ "gdb-relocatable", false, announce_relocatable_image, withdraw_image },
		{ "gdb-unrelocated", false, announce_unrelocated_image, withdraw_image },
		{ "gdb-no-table", false, announce_image_without_table, withdraw_image },
		{ "gdb-huge", false, announce_huge_image, NULL },
		{ "gdb-oversized", false, announce_oversized_image, NULL },
		{ "gdb-damaged", false, announce_damaged_list, NULL },
		{ "libunwind", false, announce_table, cancel },
		{ "libunwind-range", true, announce_range, cancel },
		{ "libgcc", false, register_frame, deregister_frame },
		{ "libgcc-searched", false, register_and_search, deregister_frame },
		{ "perf-map", true, write_map_line, NULL },
		{ "perf-map-no-frame-pointer", false, write_map_line, NULL },
		{ "jitdump", false, write_dump_records, NULL },
		{ "jitdump-v8", false, write_records_as_v8, NULL },
		{ "jitdump-moved", false, write_moved_records, NULL },
		{ "none", false, say_nothing, NULL },
		{ "none-with-frame-pointer", true, say_nothing, NULL },
	};
	for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
		if (strcmp(ways[i].name, name) == 0)
			return &ways[i];
	abort();
}

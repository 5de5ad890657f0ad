#include "elf/image.h"

#include "base/map.h"
#include "base/util.h"

#include <sys/stat.h>
#include <unistd.h>

#define HASHED_START_SIZE MF_KIB // the build id is in there

static void release(struct mf_image *image)
{
	elf_end(image->elf);
	if (image->fd >= 0)
		close(image->fd);
	free(image->bytes);
	*image = (struct mf_image){ 0 };
}

static bool keep_if_valid(struct mf_image *image)
{
	if (image->elf && elf_kind(image->elf) == ELF_K_ELF && gelf_getclass(image->elf) == ELFCLASS64)
		return true;
	release(image);
	return false;
}

static struct mf_file_identity identify(int fd)
{
	struct stat status;
	unsigned char start[HASHED_START_SIZE] = { 0 };
	if (fstat(fd, &status) != 0 || pread(fd, start, sizeof start, 0) < 0)
		return (struct mf_file_identity){ 0 };
	return (struct mf_file_identity){
		.device = status.st_dev,
		.inode = status.st_ino,
		.size = (uint64_t)status.st_size,
		.changed_at = (uint64_t)status.st_ctim.tv_sec * MF_SECOND + (uint64_t)status.st_ctim.tv_nsec,
		.start_hash = mf_hash_bytes(start, sizeof start),
	};
}

bool mf_image_open_fd(struct mf_image *image, int fd)
{
	elf_version(EV_CURRENT);
	*image = (struct mf_image){ .elf = fd < 0 ? NULL : MF_ALLOCATING(elf_begin(fd, ELF_C_READ, NULL)), .fd = fd };
	if (image->elf)
		image->identity = identify(fd);
	return keep_if_valid(image);
}

bool mf_image_open_bytes(struct mf_image *image, void *bytes, size_t size)
{
	elf_version(EV_CURRENT);
	*image = (struct mf_image){ .elf = MF_ALLOCATING(elf_memory(bytes, size)), .fd = -1, .bytes = bytes };
	return keep_if_valid(image);
}

void mf_image_close(struct mf_image *image)
{
	if (image->elf)
		release(image);
}

void mf_image_close_descriptor(struct mf_image *image)
{
	if (!image->elf || image->fd < 0)
		return;
	elf_cntl(image->elf, ELF_C_FDDONE);
	close(image->fd);
	image->fd = -1;
}

bool mf_image_was_written_over(const struct mf_image *image)
{
	struct mf_file_identity now = image->identity.inode ? identify(image->fd) : image->identity;
	return now.inode && now.start_hash != image->identity.start_hash;
}

Elf_Scn *mf_image_section(const struct mf_image *image, const char *name, GElf_Shdr *header)
{
	size_t names;
	if (!image->elf || !MF_ALLOCATING(elf_getshdrstrndx(image->elf, &names) == 0))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (!MF_ALLOCATING(gelf_getshdr(section, header)) || header->sh_type == SHT_NOBITS)
			continue;
		const char *found = MF_ALLOCATING(elf_strptr(image->elf, names, header->sh_name));
		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

Elf_Data *mf_image_section_data(const struct mf_image *image, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = mf_image_section(image, name, header);
	return section ? mf_image_data(section, header) : NULL;
}

Elf_Data *mf_image_data(Elf_Scn *section, const GElf_Shdr *header)
{
	if (header->sh_flags & SHF_COMPRESSED && !MF_ALLOCATING(elf_compress(section, 0, 0) >= 0))
		return NULL;
	Elf_Data *data = MF_ALLOCATING(elf_getdata(section, NULL));
	return data && data->d_buf ? data : NULL;
}

GElf_Addr mf_image_code_start(const struct mf_image *image)
{
	GElf_Addr start = 0;
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; image->elf && (section = elf_nextscn(image->elf, section));)
		if (MF_ALLOCATING(gelf_getshdr(section, &header)) && header.sh_flags & SHF_EXECINSTR &&
		    header.sh_addr && (!start || header.sh_addr < start))
			start = header.sh_addr;
	return start;
}

bool mf_image_has_soname(const struct mf_image *image)
{
	GElf_Shdr header;
	GElf_Dyn entry;
	Elf_Data *dynamic = mf_image_section_data(image, ".dynamic", &header);
	for (int index = 0; dynamic && gelf_getdyn(dynamic, index, &entry); index++)
		if (entry.d_tag == DT_SONAME)
			return true;
	return false;
}

bool mf_image_next_segment(const struct mf_image *image, size_t *index, GElf_Phdr *ret)
{
	while (image->elf && MF_ALLOCATING(gelf_getphdr(image->elf, (int)(*index)++, ret)))
		if (ret->p_type == PT_LOAD)
			return true;
	return false;
}

void mf_image_each_symbol(const struct mf_image *image, bool (*visit)(const GElf_Sym *, const char *name, void *arg),
			  void *arg)
{
	for (Elf_Scn *section = NULL; image->elf && (section = elf_nextscn(image->elf, section));) {
		GElf_Shdr header;
		if (!MF_ALLOCATING(gelf_getshdr(section, &header)) ||
		    (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
			continue;
		Elf_Data *data = MF_ALLOCATING(elf_getdata(section, NULL));
		GElf_Sym symbol;
		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
			const char *name =
				symbol.st_shndx == SHN_UNDEF ?
					NULL :
					MF_ALLOCATING(elf_strptr(image->elf, header.sh_link, symbol.st_name));
			if (name && *name && !visit(&symbol, name, arg))
				return;
		}
	}
}

#include "elf/cfi.h"

#include "base/util.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define POINTER_FORMAT_MASK 0x0f
#define LENGTH_SIZE sizeof(uint32_t)
#define ENTRY_HEADER_SIZE (LENGTH_SIZE + sizeof(uint32_t)) // the length, then the CIE's id or offset
#define CIE_VERSION_WITH_SIZES 4
#define CIE_VERSION_WITHOUT_SIZES 3
#define CIE_SIZE_FIELDS 2 // of an address and of a segment selector

static const unsigned char little_endian_64[EI_NIDENT] = { [EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB };

uint64_t mf_cfi_read_pointer(struct mf_cursor *cursor, unsigned encoding)
{
	switch (encoding & POINTER_FORMAT_MASK) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return mf_cursor_unsigned(cursor, sizeof(uint64_t));
	case DW_EH_PE_udata4:
		return mf_cursor_unsigned(cursor, sizeof(uint32_t));
	case DW_EH_PE_sdata4:
		return (uint64_t)mf_cursor_signed(cursor, sizeof(int32_t));
	default:
		cursor->failed = true;
		return 0;
	}
}

// How the FDEs of a CIE store their addresses.
static unsigned address_encoding(Elf_Data *table, Dwarf_Off cie_offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	if (dwarf_next_cfi(little_endian_64, table, true, cie_offset, &next, &entry) != 0 || !dwarf_cfi_cie_p(&entry))
		return DW_EH_PE_omit;
	const char *letters = entry.cie.augmentation;
	if (letters[0] != 'z')
		return DW_EH_PE_absptr;
	struct mf_cursor data = { .data = entry.cie.augmentation_data, .size = entry.cie.augmentation_data_size };
	for (letters++; *letters && *letters != 'R'; letters++) {
		if (*letters == 'L')
			mf_cursor_byte(&data);
		else if (*letters == 'P')
			mf_cfi_read_pointer(&data, mf_cursor_byte(&data));
	}
	unsigned encoding = *letters ? mf_cursor_byte(&data) : DW_EH_PE_absptr;
	return data.failed ? DW_EH_PE_omit : encoding;
}

static bool read_span(const struct mf_cfi *cfi, const Dwarf_FDE *fde, unsigned encoding, struct mf_span *ret)
{
	struct mf_cursor cursor = { .data = fde->start, .size = (size_t)(fde->end - fde->start) };
	ret->start = mf_cfi_read_pointer(&cursor, encoding);
	// Linkers leave a zero in the entries of functions that they dropped.
	if (!ret->start)
		return false;
	if ((encoding & MF_POINTER_BASE_MASK) == DW_EH_PE_pcrel)
		ret->start += cfi->address + (uint64_t)(fde->start - cfi->bytes);
	else if (encoding & MF_POINTER_BASE_MASK)
		return false;
	ret->end = ret->start + mf_cfi_read_pointer(&cursor, encoding);
	return !cursor.failed && ret->start < ret->end;
}

struct indexer {
	struct mf_cfi *cfi;
	Dwarf_Off last_cie;
	unsigned encoding;
};

static struct indexer start_index(struct mf_cfi *cfi)
{
	return (struct indexer){ cfi, (Dwarf_Off)-1, DW_EH_PE_omit };
}

// Gives the offset of the next entry, or 0 at the end.
static Dwarf_Off index_entry(struct indexer *indexer, Dwarf_Off offset)
{
	struct mf_cfi *cfi = indexer->cfi;
	Elf_Data table = { .d_buf = (void *)cfi->bytes, .d_size = cfi->size, .d_type = ELF_T_BYTE };
	Dwarf_CFI_Entry entry;
	Dwarf_Off next = 0;
	int status = dwarf_next_cfi(little_endian_64, &table, true, offset, &next, &entry);
	if (status > 0 || next <= offset)
		return 0;
	if (status < 0 || dwarf_cfi_cie_p(&entry))
		return next;
	if (entry.fde.CIE_pointer != indexer->last_cie) {
		indexer->last_cie = entry.fde.CIE_pointer;
		indexer->encoding = address_encoding(&table, indexer->last_cie);
	}
	struct mf_fde fde = { .offset = offset };
	return read_span(cfi, &entry.fde, indexer->encoding, &fde.span) && !mf_vec_push(&cfi->fdes, fde) ? 0 : next;
}

// The search table in .eh_frame_hdr is of no use here: static executables lack it, and it gives no ends.
static void build_index(struct mf_cfi *cfi)
{
	struct indexer indexer = start_index(cfi);
	for (Dwarf_Off offset = 0; (offset = index_entry(&indexer, offset));)
		;
	mf_span_sort(&cfi->fdes);
}

void mf_cfi_adopt(struct mf_cfi *cfi, void *bytes, size_t size, uint64_t address, const uint64_t *offsets, size_t count)
{
	*cfi = (struct mf_cfi){ .bytes = bytes, .size = size, .address = address, .own_bytes = bytes };
	if (!offsets) {
		build_index(cfi);
		return;
	}
	struct indexer indexer = start_index(cfi);
	for (size_t i = 0; i < count; i++)
		index_entry(&indexer, offsets[i]);
	mf_span_sort(&cfi->fdes);
}

void mf_cfi_load_eh_frame(struct mf_cfi *cfi, const struct mf_image *image)
{
	GElf_Shdr header;
	const Elf_Data *data = mf_image_section_data(image, ".eh_frame", &header);
	if (!data)
		return;
	*cfi = (struct mf_cfi){ .bytes = data->d_buf, .size = data->d_size, .address = header.sh_addr };
	build_index(cfi);
}

// libunwind 1.6 cannot read version 4, which differs from 3 only in two bytes after the augmentation.
static void downgrade_cie(unsigned char *body, size_t size)
{
	unsigned char *end = body + size;
	unsigned char *augmentation_end = size ? memchr(body + 1, '\0', size - 1) : NULL;
	if (!augmentation_end || body[0] != CIE_VERSION_WITH_SIZES || end - augmentation_end <= CIE_SIZE_FIELDS)
		return;
	unsigned char *sizes = augmentation_end + 1;
	body[0] = CIE_VERSION_WITHOUT_SIZES;
	memmove(sizes, sizes + CIE_SIZE_FIELDS, (size_t)(end - sizes) - CIE_SIZE_FIELDS);
	memset(end - CIE_SIZE_FIELDS, DW_CFA_nop, CIE_SIZE_FIELDS);
}

// libunwind's remote unwinder reads only .eh_frame, where a CIE's id is 0 and an FDE counts backwards to its CIE. Gives
// how many bytes could be rewritten.
static size_t rewrite_as_eh_frame(unsigned char *bytes, size_t size)
{
	size_t offset = 0;
	while (size - offset >= ENTRY_HEADER_SIZE) {
		unsigned char *entry = bytes + offset;
		uint32_t length = (uint32_t)mf_load_int32(entry);
		uint32_t id = (uint32_t)mf_load_int32(entry + LENGTH_SIZE);
		if (length < sizeof id || length > size - offset - LENGTH_SIZE)
			break;
		if (id == DW_CIE_ID_32)
			downgrade_cie(entry + ENTRY_HEADER_SIZE, length - sizeof id);
		id = id == DW_CIE_ID_32 ? 0 : (uint32_t)(offset + LENGTH_SIZE - id);
		memcpy(entry + LENGTH_SIZE, &id, sizeof id);
		offset += LENGTH_SIZE + length;
	}
	return offset;
}

void mf_cfi_load_debug_frame(struct mf_cfi *cfi, const struct mf_image *image)
{
	GElf_Shdr header;
	const Elf_Data *data = mf_image_section_data(image, ".debug_frame", &header);
	unsigned char *copy = data && data->d_size ? mf_malloc(data->d_size) : NULL;
	if (!copy)
		return;
	memcpy(copy, data->d_buf, data->d_size);
	*cfi = (struct mf_cfi){ .bytes = copy, .size = rewrite_as_eh_frame(copy, data->d_size), .own_bytes = copy };
	build_index(cfi);
}

void mf_cfi_free(struct mf_cfi *cfi)
{
	free(cfi->own_bytes);
	mf_vec_free(&cfi->fdes);
	*cfi = (struct mf_cfi){ 0 };
}

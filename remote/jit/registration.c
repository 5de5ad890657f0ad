#include "jit/registration.h"

#define MAX_COPY_SIZE (128 * MF_MIB)
#define MAX_TABLE_SIZE (64 * MF_MIB)
// Of a long stretch only the two ends are watched. In an ELF image they hold the sections' addresses and the names.
#define WATCH_REACH (8 * MF_KIB)
#define LENGTH_SIZE sizeof(uint32_t)

struct mf_registration *mf_registration_create(uint64_t node)
{
	struct mf_registration *registration = mf_malloc(sizeof *registration);
	struct mf_jit_details *details = registration ? mf_jit_details_create() : NULL;
	if (!details) {
		free(registration);
		return NULL;
	}
	*registration = (struct mf_registration){ .node = node, .details = details };
	return registration;
}

void mf_registration_destroy(struct mf_registration *registration)
{
	mf_jit_details_release(registration->details);
	free(registration->name);
	mf_vec_free(&registration->spans);
	mf_vec_free(&registration->watches);
	free(registration);
}

bool mf_registration_holds(const struct mf_registration *registration, struct mf_snapshot *memory)
{
	unsigned char bytes[WATCH_REACH];
	MF_EACH(watch, &registration->watches)
		if (!mf_snapshot_read(memory, watch->address, bytes, watch->size) ||
		    mf_hash_bytes(bytes, watch->size) != watch->hash)
			return false;
	return true;
}

static bool watch(struct mf_registration *registration, struct mf_span span, const unsigned char *bytes)
{
	size_t size = mf_span_size(span);
	size_t head = MF_MIN(size, WATCH_REACH);
	size_t tail = MF_MIN(size - head, WATCH_REACH);
	struct mf_watch ends[] = { { span.start, head, mf_hash_bytes(bytes, head) },
				   { span.end - tail, tail, mf_hash_bytes(bytes + size - tail, tail) } };
	return mf_vec_push(&registration->watches, ends[0]) && (!tail || mf_vec_push(&registration->watches, ends[1]));
}

bool mf_registration_read(struct mf_registration *registration, struct mf_snapshot *memory, struct mf_span span,
			  void *buffer)
{
	unsigned char own[WATCH_REACH];
	if (!buffer && mf_span_size(span) > sizeof own)
		return false;
	buffer = buffer ? buffer : own;
	return mf_snapshot_read(memory, span.start, buffer, mf_span_size(span)) && watch(registration, span, buffer);
}

void *mf_registration_copy(struct mf_registration *registration, struct mf_target *target, struct mf_span span)
{
	size_t size = mf_span_size(span);
	// A size that was read from a damaged entry seldom leads to memory.
	char last;
	registration->is_too_large |= size > MAX_COPY_SIZE && span.start < span.end &&
				      mf_target_read(target, span.end - 1, &last, sizeof last);
	void *bytes = size && size <= MAX_COPY_SIZE ? mf_malloc(size) : NULL;
	if (bytes && mf_target_read(target, span.start, bytes, size) && watch(registration, span, bytes)) {
		registration->size += size;
		return bytes;
	}
	free(bytes);
	return NULL;
}

struct entry_header {
	uint32_t length;
	uint32_t cie_distance; // back from this field; 0 in a CIE
};

static bool read_entry_header(struct mf_snapshot *memory, uint64_t address, struct entry_header *ret)
{
	return mf_snapshot_read(memory, address, ret, sizeof *ret) && ret->length > LENGTH_SIZE &&
	       ret->length < MAX_TABLE_SIZE && ret->cie_distance < MAX_COPY_SIZE;
}

void mf_fde_list_add_table(struct mf_fde_list *list, struct mf_snapshot *memory, uint64_t start, uint64_t limit)
{
	struct entry_header entry;
	for (uint64_t at = start; at - start < limit && read_entry_header(memory, at, &entry);
	     at += LENGTH_SIZE + entry.length) {
		list->was_cut |= at - start >= MAX_TABLE_SIZE;
		if (list->was_cut || (entry.cie_distance && !mf_vec_push(&list->addresses, at)))
			return;
	}
}

void mf_registration_load_fdes(struct mf_registration *registration, struct mf_snapshot *memory,
			       struct mf_fde_list *list)
{
	struct mf_span table = { UINT64_MAX, 0 };
	registration->is_too_large |= list->was_cut;
	MF_EACH(address, &list->addresses) {
		struct entry_header entry;
		if (read_entry_header(memory, *address, &entry) && entry.cie_distance > LENGTH_SIZE) {
			table.start = MF_MIN(table.start, *address + LENGTH_SIZE - entry.cie_distance);
			table.end = MF_MAX(table.end, *address + LENGTH_SIZE + entry.length);
		}
	}
	void *bytes = table.start < table.end ? mf_registration_copy(registration, memory->target, table) : NULL;
	if (bytes) {
		MF_EACH(address, &list->addresses)
			*address -= table.start;
		mf_cfi_free(&registration->details->cfi);
		mf_cfi_adopt(&registration->details->cfi, bytes, mf_span_size(table), table.start,
			     list->addresses.items, list->addresses.count);
	}
	mf_vec_free(&list->addresses);
}

#include "target/snapshot.h"

#include "arch/registers.h"

#include <assert.h>

// Fetching a page in advance costs about a quarter of what missing it does.
#define MAX_IDLE_SNAPSHOTS 3
// A thread's stack may share its mapping with gigabytes of other data.
#define MAX_BLIND_STACK_COPY (256 * MF_KIB)
#define UNMAPPED_STACK_COPY (32 * MF_KIB)
// Bounds on what a corrupt list or stack can make us copy.
#define MAX_PAGES (1024 * MF_MIB / MF_PAGE_SIZE)
#define MAX_WINDOWS 1024
// The red zone is read apart from the rest, as it can reach into a guard page.
#define READS_PER_WINDOW 2

struct mf_snapshot_page {
	struct mf_forecast_page use;
	bool present;
	unsigned char bytes[MF_PAGE_SIZE];
};

static struct mf_snapshot_page *add_page(struct mf_snapshot *snapshot, uint64_t address)
{
	if (snapshot->pages_used == snapshot->pages.count) {
		struct mf_snapshot_page *fresh = snapshot->pages_used < MAX_PAGES ? mf_malloc(sizeof *fresh) : NULL;
		if (!fresh || !mf_vec_push(&snapshot->pages, fresh)) {
			free(fresh);
			return NULL;
		}
	}
	struct mf_snapshot_page *page = snapshot->pages.items[snapshot->pages_used];
	if (!mf_map_put(&snapshot->page_by_address, address, page))
		return NULL;
	snapshot->pages_used++;
	page->use = (struct mf_forecast_page){ .address = address };
	page->present = false;
	return page;
}

// The first window that is not in use, with room for `size` bytes.
static struct mf_window *spare_window(struct mf_snapshot *snapshot, size_t size)
{
	if (snapshot->windows_used == MAX_WINDOWS || (snapshot->windows_used == snapshot->windows.count &&
						      !mf_vec_push(&snapshot->windows, (struct mf_window){ 0 })))
		return NULL;
	struct mf_window *window = &snapshot->windows.items[snapshot->windows_used];
	return mf_vec_reserve(&window->storage, size) ? window : NULL;
}

// Sets up a window, and the reads that fill it.
static struct mf_window *plan_window(struct mf_snapshot *snapshot, struct mf_span stack,
				     struct mf_read reads[READS_PER_WINDOW])
{
	if (stack.start <= MF_RED_ZONE || stack.end <= stack.start)
		return NULL;
	struct mf_window *window = spare_window(snapshot, MF_RED_ZONE + mf_span_size(stack));
	if (!window)
		return NULL;
	unsigned char *bytes = window->storage.items;
	reads[0] = (struct mf_read){ .address = stack.start - MF_RED_ZONE, .size = MF_RED_ZONE, .buffer = bytes };
	reads[1] =
		(struct mf_read){ .address = stack.start, .size = mf_span_size(stack), .buffer = bytes + MF_RED_ZONE };
	return window;
}

static void keep_window(struct mf_snapshot *snapshot, struct mf_window *window,
			const struct mf_read reads[READS_PER_WINDOW])
{
	const struct mf_read *first = reads[0].done == reads[0].size ? &reads[0] : &reads[1];
	window->span = (struct mf_span){ first->address, reads[1].address + reads[1].done };
	window->bytes = first->buffer;
	snapshot->windows_used += reads[1].done > 0;
}

static void fetch(struct mf_snapshot *snapshot, struct mf_read *reads, size_t count)
{
	snapshot->fetches++;
	snapshot->target->ops->read(snapshot->target, reads, count);
}

void mf_snapshot_plan(struct mf_snapshot *snapshot, struct mf_target *target, const struct mf_forecast *forecast)
{
	snapshot->target = target;
	snapshot->state = MF_SNAPSHOT_PLANNED;
	snapshot->miss_count = snapshot->windows_used = snapshot->pages_used = snapshot->reads.count = 0;
	snapshot->taken_at = snapshot->given.count = snapshot->marks.count = 0;
	mf_map_clear(&snapshot->page_by_address, NULL);
	if (!mf_vec_reserve(&snapshot->reads, (forecast ? forecast->pages.count : 0) + READS_PER_WINDOW) || !forecast)
		return;
	MF_EACH(expected, &forecast->pages) {
		struct mf_snapshot_page *page = add_page(snapshot, expected->address);
		if (!page)
			return;
		page->use.idle = expected->idle + 1;
		snapshot->reads.items[snapshot->reads.count++] =
			(struct mf_read){ .address = expected->address, .size = MF_PAGE_SIZE, .buffer = page->bytes };
	}
}

void mf_snapshot_open(struct mf_snapshot *snapshot, struct mf_span stack)
{
	assert(snapshot->state == MF_SNAPSHOT_PLANNED);
	snapshot->state = MF_SNAPSHOT_OPEN;
	struct mf_read *reads = snapshot->reads.items;
	size_t page_count = snapshot->reads.count;
	if (snapshot->reads.capacity < page_count + READS_PER_WINDOW)
		return;
	struct mf_window *window = plan_window(snapshot, stack, reads + page_count);
	fetch(snapshot, reads, page_count + (window ? READS_PER_WINDOW : 0));
	for (size_t i = 0; i < page_count; i++)
		snapshot->pages.items[i]->present = reads[i].done == MF_PAGE_SIZE;
	if (window)
		keep_window(snapshot, window, reads + page_count);
}

void mf_snapshot_close(struct mf_snapshot *snapshot)
{
	snapshot->state = MF_SNAPSHOT_CLOSED;
}

void mf_snapshot_cache_present(struct mf_snapshot *snapshot, struct mf_target *target)
{
	mf_snapshot_plan(snapshot, target, NULL);
	snapshot->state = MF_SNAPSHOT_CACHE;
}

void mf_snapshot_cache_forecast(struct mf_snapshot *snapshot, struct mf_target *target,
				const struct mf_forecast *forecast)
{
	mf_snapshot_plan(snapshot, target, forecast);
	mf_snapshot_open(snapshot, (struct mf_span){ 0 });
	snapshot->state = MF_SNAPSHOT_CACHE;
}

void mf_snapshot_add_window(struct mf_snapshot *snapshot, struct mf_span stack)
{
	assert(mf_snapshot_reads_through(snapshot));
	struct mf_read reads[READS_PER_WINDOW];
	struct mf_window *window = plan_window(snapshot, stack, reads);
	if (window) {
		fetch(snapshot, reads, READS_PER_WINDOW);
		keep_window(snapshot, window, reads);
	}
}

void mf_snapshot_give_stack(struct mf_snapshot *snapshot, struct mf_given stack)
{
	if (!snapshot->windows_used ||
	    snapshot->windows.items[snapshot->windows_used - 1].span.end != stack.span.start) {
		struct mf_window *fresh = spare_window(snapshot, mf_span_size(stack.span));
		if (!fresh)
			return;
		fresh->span = (struct mf_span){ stack.span.start, stack.span.start };
		snapshot->windows_used++;
	}
	struct mf_window *window = &snapshot->windows.items[snapshot->windows_used - 1];
	if (!mf_vec_reserve(&window->storage, stack.span.end - window->span.start))
		return;
	window->bytes = window->storage.items;
	memcpy(window->bytes + mf_span_size(window->span), stack.bytes, mf_span_size(stack.span));
	window->span.end = stack.span.end;
}

void mf_snapshot_close_given(struct mf_snapshot *snapshot, uint64_t taken_at)
{
	// Without the stretches that lie inside others, the ends are in order too.
	mf_span_sort(&snapshot->given);
	size_t kept = 0;
	MF_EACH(given, &snapshot->given)
		if (!kept || given->span.end > snapshot->given.items[kept - 1].span.end)
			snapshot->given.items[kept++] = *given;
	snapshot->given.count = kept;
	snapshot->taken_at = taken_at;
	mf_snapshot_close(snapshot);
}

static int compare_pages(const void *a, const void *b)
{
	return MF_COMPARE(((const struct mf_forecast_page *)a)->address, ((const struct mf_forecast_page *)b)->address);
}

static size_t recorded_misses(const struct mf_snapshot *snapshot)
{
	return MF_MIN(snapshot->miss_count, MF_MAX_RECORDED_MISSES);
}

uint64_t mf_snapshot_missed_stack(const struct mf_snapshot *snapshot)
{
	for (size_t i = 0; i < recorded_misses(snapshot); i++)
		if (snapshot->misses[i].is_stack)
			return snapshot->misses[i].address;
	return 0;
}

void mf_snapshot_page_in_misses(const struct mf_snapshot *snapshot, size_t earlier_count)
{
	unsigned char byte;
	for (size_t i = earlier_count; i < recorded_misses(snapshot); i++)
		mf_target_read(snapshot->target, snapshot->misses[i].address, &byte, sizeof byte);
}

// Missed stack words are left out: a stack is copied in one piece, and not by pages.
static void forecast_misses(const struct mf_snapshot *snapshot, struct mf_forecast *forecast)
{
	size_t first_added = forecast->pages.count;
	for (size_t i = 0; i < recorded_misses(snapshot); i++) {
		struct mf_forecast_page page = { .address = mf_page_start(snapshot->misses[i].address) };
		bool is_wanted = !snapshot->misses[i].is_stack;
		for (size_t added = first_added; added < forecast->pages.count; added++)
			is_wanted &= forecast->pages.items[added].address != page.address;
		if (is_wanted && !mf_vec_push(&forecast->pages, page))
			return;
	}
}

void mf_snapshot_update_forecast(const struct mf_snapshot *snapshot, struct mf_forecast *forecast)
{
	forecast->pages.count = 0;
	for (size_t i = 0; i < snapshot->pages_used; i++) {
		const struct mf_snapshot_page *page = snapshot->pages.items[i];
		if (page->present && page->use.idle <= MAX_IDLE_SNAPSHOTS && !mf_vec_push(&forecast->pages, page->use))
			break;
	}
	forecast_misses(snapshot, forecast);
	if (snapshot->pages_used > snapshot->reads.count || snapshot->miss_count)
		mf_vec_sort(&forecast->pages, compare_pages);
}

size_t mf_snapshot_size(const struct mf_snapshot *snapshot)
{
	size_t size = snapshot->pages_used * MF_PAGE_SIZE;
	for (size_t i = 0; i < snapshot->windows_used; i++)
		size += mf_span_size(snapshot->windows.items[i].span);
	return size;
}

void mf_snapshot_free(struct mf_snapshot *snapshot)
{
	MF_EACH(window, &snapshot->windows)
		mf_vec_free(&window->storage);
	mf_vec_free(&snapshot->windows);
	MF_EACH(page, &snapshot->pages)
		free(*page);
	mf_vec_free(&snapshot->pages);
	mf_map_free(&snapshot->page_by_address, NULL);
	mf_vec_free(&snapshot->reads);
	mf_vec_free(&snapshot->given);
	mf_vec_free(&snapshot->marks);
}

static const struct mf_window *find_window(const struct mf_snapshot *snapshot, uint64_t address)
{
	for (size_t i = snapshot->windows_used; i-- > 0;)
		if (mf_span_holds(snapshot->windows.items[i].span, address))
			return &snapshot->windows.items[i];
	return NULL;
}

static const struct mf_given *find_given(const struct mf_snapshot *snapshot, uint64_t address)
{
	const struct mf_given *given = snapshot->given.items;
	size_t rank = mf_span_rank(given, snapshot->given.count, sizeof *given, address);
	return rank && address < given[rank - 1].span.end ? &given[rank - 1] : NULL;
}

static void record_miss(struct mf_snapshot *snapshot, uint64_t address)
{
	if (snapshot->miss_count < MF_MAX_RECORDED_MISSES)
		snapshot->misses[snapshot->miss_count] = (struct mf_miss){ .address = address };
	snapshot->miss_count++;
}

// The copy of the byte at `address`, and how many bytes follow it in one piece.
static const unsigned char *locate(struct mf_snapshot *snapshot, uint64_t address, size_t *available)
{
	const struct mf_window *window = find_window(snapshot, address);
	if (window) {
		*available = window->span.end - address;
		return window->bytes + (address - window->span.start);
	}
	const struct mf_given *given = find_given(snapshot, address);
	if (given) {
		*available = given->span.end - address;
		return given->bytes + (address - given->span.start);
	}
	uint64_t start = mf_page_start(address);
	if (!start)
		return NULL;
	struct mf_snapshot_page *page = mf_map_get(&snapshot->page_by_address, start);
	if (!page && snapshot->state == MF_SNAPSHOT_CLOSED) {
		record_miss(snapshot, address);
		return NULL;
	}
	if (!page) {
		page = add_page(snapshot, start);
		if (!page)
			return NULL;
		struct mf_read read = { .address = start, .size = MF_PAGE_SIZE, .buffer = page->bytes };
		fetch(snapshot, &read, 1);
		page->present = read.done == MF_PAGE_SIZE;
	}
	page->use.idle = 0;
	*available = MF_PAGE_SIZE - (address - start);
	return page->present ? page->bytes + (address - start) : NULL;
}

static bool visit(struct mf_snapshot *snapshot, uint64_t address, size_t size, void *copy_to, const void *compare_with)
{
	assert(snapshot->state != MF_SNAPSHOT_PLANNED);
	for (size_t done = 0; done < size;) {
		size_t available;
		const unsigned char *bytes = locate(snapshot, address + done, &available);
		if (!bytes)
			return false;
		size_t length = MF_MIN(available, size - done);
		if (copy_to && length == MF_WORD) // most reads, and then no call is made
			memcpy((char *)copy_to + done, bytes, MF_WORD);
		else if (copy_to)
			memcpy((char *)copy_to + done, bytes, length);
		if (compare_with && memcmp((const char *)compare_with + done, bytes, length) != 0)
			return false;
		done += length;
	}
	return true;
}

bool mf_snapshot_read(struct mf_snapshot *snapshot, uint64_t address, void *buffer, size_t size)
{
	return visit(snapshot, address, size, buffer, NULL) &&
	       (!snapshot->trail || !buffer ||
		mf_vec_push(snapshot->trail, ((struct mf_span){ address, address + size })));
}

bool mf_snapshot_equals(struct mf_snapshot *snapshot, uint64_t address, const void *bytes, size_t size)
{
	return visit(snapshot, address, size, NULL, bytes);
}

struct mf_span mf_stack_extent(const struct mf_target *target, uint64_t sp)
{
	bool is_main;
	struct mf_span room = mf_mappings_stack(&target->mappings, sp, &is_main);
	if (!room.end)
		return (struct mf_span){ sp, sp + UNMAPPED_STACK_COPY };
	return (struct mf_span){ sp, is_main ? room.end : MF_MIN(room.end, sp + MAX_BLIND_STACK_COPY) };
}

bool mf_snapshot_stack_word_slow(struct mf_snapshot *snapshot, uint64_t address, uint64_t *ret)
{
	if (mf_snapshot_reads_through(snapshot) && !find_window(snapshot, address))
		mf_snapshot_add_window(snapshot, mf_stack_extent(snapshot->target, address));
	size_t misses_before = snapshot->miss_count;
	bool is_read = mf_snapshot_word(snapshot, address, ret);
	if (misses_before < recorded_misses(snapshot))
		snapshot->misses[misses_before].is_stack = true;
	return is_read;
}

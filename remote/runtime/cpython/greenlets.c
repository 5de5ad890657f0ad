#include "runtime/cpython/greenlets.h"

#include "runtime/cpython/pools.h"
#include "runtime/cpython/tables.h"

#define MAX_TYPES 1000
#define MAX_GREENLETS 4000000
// Most of a heap is objects as small as a bare greenlet. Few are larger than this, as gevent's Greenlet is.
#define RARE_SIZE 128
#define NOTABLE_DELAY (5 * MF_SECOND) // in finding a new greenlet
// In words. The C++ object points back to its greenlet: from 3.1 right after its table of methods, and in
// older releases near its end.
enum { BACK_POINTER = 1, MAX_BACK_POINTER = 40, TOP_FRAME = 12, LARGER_EXCEPTION_STATE = 2 };

#define VERSION(major, minor, micro) ((major)*1000000UL + (minor)*1000UL + (micro))

// Offsets are counted from the end of the object header.
static const struct mf_greenlet_layout {
	unsigned long first, end;
	unsigned last_python;
	uint32_t top_frame, implementation; // only one of the two is set
} layouts[] = {
	{ VERSION(1, 0, 0), VERSION(2, 0, 0), MF_PYTHON(3, 11), .top_frame = 56 },
	// From CPython 3.12 a part of the list of frames is on the C stack. From 3.0.3, greenlet links around
	// that part when it switches.
	{ VERSION(2, 0, 0), VERSION(3, 0, 3), MF_PYTHON(3, 11), .implementation = 16 },
	{ VERSION(3, 0, 3), VERSION(4, 0, 0), UINT32_MAX, .implementation = 16 },
};

enum { FRAME_OBJECT_FRAME = 8 }; // from 3.11
enum { STACK_START = 0 };	 // in greenlet 1; set from a greenlet's start until it ends

static const struct mf_greenlet_layout *find_layout(const char *text, unsigned python)
{
	unsigned long parts[3] = { 0 };
	for (size_t i = 0; i < MF_COUNT(parts); i++) {
		char *end;
		parts[i] = strtoul(text, &end, 10);
		text = end + (*end == '.');
	}
	unsigned long version = VERSION(parts[0], parts[1], parts[2]);
	MF_EACH_IN(layout, layouts)
		if (version >= layout->first && version < layout->end && python >= MF_PYTHON(3, 7) &&
		    python <= layout->last_python)
			return layout;
	return NULL;
}

struct family {
	struct mf_objects objects;
	struct mf_map *known;
	MF_VEC(uint64_t) types;
};

static void add_type(struct family *family, uint64_t type)
{
	if (family->types.count < MAX_TYPES && mf_kind_of(family->objects, type) == MF_KIND_TYPE &&
	    mf_vec_push(&family->types, type))
		mf_map_put(family->known, type, family->known);
}

static bool add_subclass(struct mf_dict_entry entry, void *arg)
{
	struct family *family = arg;
	add_type(family, mf_heap_field(family->objects.heap, entry.value, MF_WEAKREF_OBJECT));
	return true;
}

static void add_candidate(uint64_t type_field, void *arg)
{
	struct mf_cpython *python = arg;
	if (python->greenlets.list.count < MAX_GREENLETS)
		(void)mf_vec_push(&python->greenlets.list, type_field - python->build.layout.object.type);
}

void mf_find_greenlet_types(struct mf_task_walk *walk, uint64_t interp)
{
	struct mf_heap heap = walk->objects.heap;
	struct mf_greenlets *greenlets = &walk->python->greenlets;
	uint64_t module = mf_heap_module(heap, interp, "greenlet");
	uint64_t base_type = mf_heap_attribute(heap, module, "greenlet");
	if (!base_type) // or not yet, during the import
		return;
	char *version = mf_heap_read_string(heap, mf_heap_attribute(heap, module, "__version__"));
	greenlets->layout = version ? find_layout(version, heap.layout->version) : NULL;
	if (!greenlets->layout)
		mf_notice(
			walk->inspection->notices,
			"greenlet %s is not understood (we know 1 to 3 from CPython 3.7 on, and need 3.0.3 from 3.12 on), so greenlets are left out",
			version ? version : "of an unknown version");
	free(version);
	if (!greenlets->layout)
		return;
	greenlets->interp = interp;
	mf_map_clear(&greenlets->types, NULL);
	struct family family = { walk->objects, &greenlets->types, { 0 } };
	add_type(&family, base_type);
	for (size_t i = 0; i < family.types.count; i++)
		mf_heap_each_entry(heap, mf_heap_field(heap, family.types.items[i], MF_TP_SUBCLASSES), add_subclass,
				   &family);
	mf_vec_free(&family.types);
	greenlets->watch.thorough.sieve = mf_sieve_for_instances(heap, &greenlets->types, module, 0);
	greenlets->watch.quick.sieve = mf_sieve_for_instances(heap, &greenlets->types, module, RARE_SIZE);
}

void mf_search_greenlets(struct mf_task_walk *walk)
{
	struct mf_greenlets *greenlets = &walk->python->greenlets;
	greenlets->list.count = 0;
	if (greenlets->layout)
		mf_scan_heap(walk->inspection->memory->target, &greenlets->types, add_candidate, walk->python);
}

void mf_follow_greenlets(struct mf_task_walk *walk)
{
	struct mf_greenlets *greenlets = &walk->python->greenlets;
	if (!greenlets->layout)
		return;
	mf_watch_sweep(&greenlets->watch, walk->inspection->memory->target, &greenlets->types);
	uint64_t lap = mf_now() - greenlets->watch.thorough.lap_started_at;
	if (lap > NOTABLE_DELAY && greenlets->watch.thorough.steps_in_lap > 1 && !greenlets->has_told_of_delay) {
		greenlets->has_told_of_delay = true;
		mf_notice(
			walk->inspection->notices,
			"a search of the whole heap takes more than %d s, so some new greenlets may be found that late",
			(int)(NOTABLE_DELAY / MF_SECOND));
	}
}

static uint64_t find_in_implementation(struct mf_heap heap, uint64_t greenlet, uint64_t implementation)
{
	size_t back = BACK_POINTER;
	while (back <= MAX_BACK_POINTER && mf_heap_word(heap, implementation + back * MF_WORD) != greenlet)
		back++;
	size_t frame = (back == BACK_POINTER ? TOP_FRAME + 1U : TOP_FRAME) +
		       (heap.layout->version <= MF_PYTHON(3, 10) ? LARGER_EXCEPTION_STATE : 0);
	return back > MAX_BACK_POINTER ? 0 : mf_heap_word(heap, implementation + frame * MF_WORD);
}

// With nothing that points back, a count of references has to tell an object from any other pointer to its type.
static bool is_live(struct mf_heap heap, uint64_t object)
{
	uint64_t references = mf_heap_word(heap, object);
	return references > 0 && references < MAX_GREENLETS && mf_heap_field(heap, object, STACK_START);
}

// Only a parked greenlet has a top frame.
static uint64_t top_frame(struct mf_task_walk *walk, uint64_t greenlet)
{
	struct mf_heap heap = walk->objects.heap;
	const struct mf_greenlet_layout *layout = walk->python->greenlets.layout;
	uint64_t frame =
		layout->top_frame ?
			mf_heap_field(heap, greenlet, layout->top_frame) :
			find_in_implementation(heap, greenlet, mf_heap_field(heap, greenlet, layout->implementation));
	if (mf_kind_of(walk->objects, frame) != MF_KIND_FRAME || (layout->top_frame && !is_live(heap, greenlet)))
		return 0;
	return heap.layout->frame_style == MF_FRAMES_OBJECTS ? frame : mf_heap_field(heap, frame, FRAME_OBJECT_FRAME);
}

static uint64_t name_of(struct mf_task_walk *walk, uint64_t greenlet)
{
	struct mf_heap heap = walk->objects.heap;
	uint64_t name = mf_heap_attribute(heap, greenlet, "name");
	if (mf_kind_of(walk->objects, name) != MF_KIND_STR)
		name = mf_thread_names_find(&walk->green_threads, heap, walk->python->greenlets.interp, greenlet);
	return mf_kind_of(walk->objects, name) == MF_KIND_STR ? name : 0;
}

bool mf_read_greenlet(struct mf_task_walk *walk, uint64_t address)
{
	struct mf_heap heap = walk->objects.heap;
	const struct mf_greenlets *greenlets = &walk->python->greenlets;
	if (!greenlets->layout || !mf_map_get(&greenlets->types, mf_heap_type_of(heap, address)))
		return false;
	bool is_for_profile = walk->inspection->is_for_profile;
	uint64_t frame = top_frame(walk, address);
	// gevent's hub is its event loop, and is parked whenever another greenlet runs.
	if (!frame || (is_for_profile && mf_heap_is_instance(heap, address, "Hub")))
		return true;
	walk->chain.frames.count = walk->awaiters.count = 0;
	walk->chain.gap = mf_chain_add_parked(&walk->chain, walk->python, heap.memory, frame, false);
	struct mf_found_task task = { "greenlet", mf_note_on(walk->objects, address)->name, .address = address };
	mf_report_task(walk, task, is_for_profile ? 0 : name_of(walk, address));
	return true;
}

void mf_list_greenlets(struct mf_task_walk *walk)
{
	struct mf_greenlets *greenlets = &walk->python->greenlets;
	if (walk->inspection->is_for_profile) {
		greenlets->list.count = 0;
		mf_watch_look(&greenlets->watch, walk->inspection->memory, &greenlets->types, add_candidate,
			      walk->python);
	}
	MF_EACH(greenlet, &greenlets->list)
		mf_read_greenlet(walk, *greenlet);
}

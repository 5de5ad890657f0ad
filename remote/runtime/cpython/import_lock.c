#include "runtime/cpython/import_lock.h"

#include "runtime/thread_descriptor.h"
#include "target/code.h"

// From 3.12, counted from the interpreter's pointer to sys.modules. The owner is in the next word.
enum { LOCK_AFTER_MODULES = 48, LOCK_AFTER_MODULES_IN_3_15 = 96 };

// The lock and its owner are static variables, which a stripped file has no symbols for. Both are among the few that
// the locking function uses.
static bool is_static_lock(struct mf_heap heap, struct mf_span locker, uint64_t semaphore, uint64_t *owner)
{
	struct mf_code_copy code = mf_copy_code(heap.memory->target, locker);
	bool is_found = false;
	uint64_t variable;
	for (size_t at = 0; code.bytes && mf_code_next_variable(&code, &at, &variable);) {
		uint64_t value = mf_heap_word(heap, variable);
		is_found |= value == semaphore;
		if (!*owner && mf_descriptor_tid(heap.memory, value) > 0)
			*owner = variable;
	}
	free(code.bytes);
	return is_found;
}

bool mf_is_import_lock(const struct mf_cpython_build *build, struct mf_heap heap, uint64_t interp, uint64_t address,
		       struct mf_lock *ret)
{
	unsigned version = heap.layout->version;
	*ret = (struct mf_lock){ MF_WAIT_LOCK, address, .object = "import lock", .role = MF_LOCK_IMPORT };
	if (version <= MF_PYTHON(3, 11))
		return build->import_locker.start && is_static_lock(heap, build->import_locker, address, &ret->owner);
	uint64_t lock = interp + heap.layout->interp.modules +
			(version >= MF_PYTHON(3, 15) ? LOCK_AFTER_MODULES_IN_3_15 : LOCK_AFTER_MODULES);
	// In 3.12 the owner is -1 while there is none.
	ret->owner = mf_heap_word(heap, lock + MF_WORD) == UINT64_MAX ? 0 : lock + MF_WORD;
	return address == (version == MF_PYTHON(3, 12) ? mf_heap_word(heap, lock) : lock);
}

// description.h: where one build of PyPy keeps things. PyPy exports none of this, and offsets differ from build to
// build, but its data describes itself. Nothing here needs the target to hold still.
#pragma once

#include "runtime/linetable.h"
#include "runtime/pypy/thread_block.h"
#include "runtime/pypy/types.h"

// The JIT has a descriptor for each field that it knows, with its name and offset.
enum mf_pypy_field {
	MF_PYPY_FRAME_CODE,
	MF_PYPY_FRAME_CALLER,
	MF_PYPY_FRAME_POSITION,
	MF_PYPY_CONTEXT_TOP_FRAME,
	MF_PYPY_CODE_NAME,
	MF_PYPY_CODE_HIDDEN,
	MF_PYPY_CODE_FILE,
	MF_PYPY_CODE_FIRST_LINE,
	MF_PYPY_CODE_ID,
	MF_PYPY_REQUIRED_FIELDS,
	MF_PYPY_CODE_LNOTAB = MF_PYPY_REQUIRED_FIELDS,
	MF_PYPY_CODE_LINETABLE,
	MF_PYPY_CODE_QUALIFIED_NAME,
	MF_PYPY_FRAME_FINISHED,
	MF_PYPY_FIELDS,
};

#define MF_PYPY_VERSION_SIZE 32

struct mf_pypy_description {
	struct mf_pypy_types types;
	struct {
		uint64_t descriptor; // 0 if the build has no such field
		uint32_t offset;
	} fields[MF_PYPY_FIELDS];
	struct {
		uint32_t constants, numbering, virtuals, original; // `original` is in a copied guard
	} guard;
	int position_index; // of last_instr, among the fields that a trace keeps out of its frame; -1 if not known

	struct mf_span data, bss;
	uint64_t threads; // the head of the threads' ring
	size_t thread_size;
	uint64_t code_handles; // where the pointer to the weak references to all code objects is
	uint64_t gil;	       // holds the GIL holder's pthread_self(); 0 if not found
	char title[MF_PYPY_VERSION_SIZE], version[MF_PYPY_VERSION_SIZE];
};

// Leaves `found` false if the module holds no PyPy. MF_GONE means that the module is still being loaded.
// After an error nothing is left to free.
struct mf_error *mf_pypy_describe(struct mf_module *module, bool *found, struct mf_pypy_description *ret);
void mf_pypy_description_free(struct mf_pypy_description *description);

// The objects that every part reads.
enum { MF_PYPY_STRING_LENGTH = 16, MF_PYPY_STRING_BYTES = 24 };
#define MF_PYPY_FORWARDED ((uint32_t)-42) // the type id of an object that has just been moved

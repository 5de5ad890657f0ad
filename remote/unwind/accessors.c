#include "unwind/accessors.h"

#include "elf/cfi_check.h"
#include "unwind/repairs.h"

#include <libunwind-ptrace.h>
#include <libunwind.h>

// Exported by every libunwind that we support, but declared in none of its headers.
extern int UNW_OBJ(dwarf_search_unwind_table)(unw_addr_space_t, unw_word_t ip, unw_dyn_info_t *, unw_proc_info_t *,
					      int need_unwind_info, void *arg);

// Addresses that no process can have: for a table that is not loaded, and for our search table.
#define UNLOADED_TABLE_ADDRESS UINT64_C(0x9000000000000000)
#define SEARCH_TABLE_ADDRESS UINT64_C(0x9100000000000000)
// With a link register, libunwind looks this far around the pc for a signal's return or a PLT entry.
#define CODE_REACH UINT64_C(16)

// libunwind 1.8 has added to some of its structures under the same soname, so a program that was built with an older
// one may meet it.
#define WITH_ROOM(type) \
	struct { \
		type known; \
		unw_word_t added[4]; \
	}

struct mf_accessors {
	struct mf_modules *modules;
	unw_addr_space_t space; // NULL until the first step: it is large, and the rules may all be known
};

// One step's state; libunwind hands it back to each accessor.
struct step_context {
	const struct mf_cfi *table;
	uint64_t table_address, fde_address;
	struct mf_fde_traits traits;
	uint64_t pc; // as the table counts it
	const struct mf_registers *registers;
	struct mf_stack_reader stack;
	bool searching;
	bool has_read_at_fp; // at the address in the frame pointer
	bool hides_saved_fp; // such a read gives the frame pointer itself
	enum mf_unwind_status failure;
};

// The FDE is known already, so libunwind gets a search table of one entry: two zero offsets.
static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need_unwind_info, void *arg)
{
	struct step_context *context = arg;
	unw_dyn_info_t table = {
		.start_ip = ip,
		.end_ip = ip + 1,
		.format = UNW_INFO_FORMAT_IP_OFFSET,
		.u.rti = { .segbase = context->fde_address, .table_len = 1, .table_data = SEARCH_TABLE_ADDRESS },
	};
	context->searching = true;
	int status = UNW_OBJ(dwarf_search_unwind_table)(space, ip, &table, info, need_unwind_info, arg);
	context->searching = false;
	// On UNW_ENOINFO libunwind would follow the frame pointer, and say nothing of it.
	return status == -UNW_ENOINFO ? -UNW_EINVAL : status;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *arg)
{
}

static int get_dyn_info_list_addr(unw_addr_space_t space, unw_word_t *address, void *arg)
{
	return -UNW_ENOINFO;
}

// libunwind reads aligned words, which can overhang either end of the table.
static bool read_table(const struct step_context *context, uint64_t address, unw_word_t *ret)
{
	uint64_t start = MF_MAX(address, context->table_address);
	uint64_t end = MF_MIN(address + MF_WORD, context->table_address + context->table->size);
	if (start >= end)
		return false;
	*ret = 0;
	memcpy((char *)ret + (start - address), context->table->bytes + (start - context->table_address), end - start);
	return true;
}

static int access_mem(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write, void *arg)
{
	struct step_context *context = arg;
	if (write)
		return -UNW_EREADONLYREG;
	if (read_table(context, address, value))
		return 0;
	// The search table, or a pointer to a personality routine, which we have no use for; or code, which we know.
	if (context->searching || (MF_HAS_LINK_REGISTER && address - (context->pc - CODE_REACH) <= 2 * CODE_REACH)) {
		*value = 0;
		return 0;
	}
	if (mf_register_known(context->registers, MF_FP) && address == context->registers->value[MF_FP]) {
		context->has_read_at_fp = true;
		if (context->hides_saved_fp) {
			*value = address;
			return 0;
		}
	}
	if (context->stack.read(context->stack.arg, address, value))
		return 0;
	context->failure = MF_UNWIND_UNREADABLE;
	return -UNW_EINVAL;
}

static int access_reg(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write, void *arg)
{
	struct step_context *context = arg;
	if (write)
		return -UNW_EREADONLYREG;
	if (number < 0 || number >= MF_REGISTER_COUNT)
		return -UNW_EBADREG;
	if (number != MF_PC && !mf_register_known(context->registers, (unsigned)number)) {
		context->failure = MF_UNWIND_NEEDS_REGISTER;
		return -UNW_EBADREG;
	}
	*value = number == MF_PC ? context->pc : context->registers->value[number];
	return 0;
}

static int access_fpreg(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value, int write, void *arg)
{
	return -UNW_EBADREG;
}

// libunwind 1.8 calls this after a failed step, even if it is NULL.
static int get_proc_name(unw_addr_space_t space, unw_word_t address, char *name, size_t size, unw_word_t *offset,
			 void *arg)
{
	return -UNW_ENOINFO;
}

const char *mf_why_no_native_frames(void)
{
	return NULL;
}

// False when memory runs out.
static bool make_space(struct mf_accessors *accessors)
{
	if (accessors->space)
		return true;
	WITH_ROOM(unw_accessors_t)
	table = { .known = {
			  .find_proc_info = find_proc_info,
			  .put_unwind_info = put_unwind_info,
			  .get_dyn_info_list_addr = get_dyn_info_list_addr,
			  .access_mem = access_mem,
			  .access_reg = access_reg,
			  .access_fpreg = access_fpreg,
			  .get_proc_name = get_proc_name,
		  } };
	accessors->space = MF_ALLOCATING(unw_create_addr_space(&table.known, 0));
	// libunwind's cache is keyed by address alone, and all tables that are not loaded share one address.
	if (accessors->space)
		unw_set_caching_policy(accessors->space, UNW_CACHE_NONE);
	return accessors->space != NULL;
}

struct mf_accessors *mf_accessors_create(struct mf_modules *modules)
{
	struct mf_accessors *accessors = mf_malloc(sizeof *accessors);
	if (accessors)
		*accessors = (struct mf_accessors){ .modules = modules };
	return accessors;
}

void mf_accessors_destroy(struct mf_accessors *accessors)
{
	if (accessors && accessors->space)
		unw_destroy_addr_space(accessors->space);
	free(accessors);
}

static const struct mf_fde *find_fde(struct mf_modules *modules, struct mf_instruction at, const struct mf_cfi **table,
				     uint64_t *bias)
{
	if (at.generated) {
		*table = &at.generated->details->cfi;
		*bias = at.generated->bias;
		return mf_jit_code_find_fde(at.generated, at.address);
	}
	struct mf_module *module = mf_modules_find(modules, at.address);
	if (!module || !mf_module_load(module))
		return NULL;
	*bias = module->bias;
	return mf_file_find_fde(module->file, at.address - module->bias, table);
}

static bool find_table(struct mf_modules *modules, struct mf_instruction at, struct step_context *context)
{
	uint64_t bias;
	const struct mf_fde *fde = find_fde(modules, at, &context->table, &bias);
	if (!fde || !mf_fde_is_harmless(context->table, fde, &context->traits) ||
	    (!at.generated &&
	     mf_distrusts_fde(modules->target, (struct mf_span){ fde->span.start + bias, fde->span.end + bias },
			      at.address, context->traits)))
		return false;
	bool loaded = context->table->address != 0;
	context->table_address = loaded ? context->table->address + bias : UNLOADED_TABLE_ADDRESS;
	context->fde_address = context->table_address + fde->offset;
	context->pc = loaded ? at.address : at.address - bias;
	return true;
}

// Where the register's value in the caller is.
static unw_save_loc_t place_of(unw_cursor_t *cursor, unw_regnum_t number)
{
	WITH_ROOM(unw_save_loc_t) place;
	return unw_get_save_loc(cursor, number, &place.known) == 0 ? place.known :
								     (unw_save_loc_t){ .type = UNW_SLT_NONE };
}

static bool read_place(struct step_context *context, unw_save_loc_t place, unw_word_t *ret)
{
	if (place.type == UNW_SLT_REG)
		return access_reg(NULL, place.u.regnum, ret, 0, context) == 0;
	return place.type == UNW_SLT_MEMORY && access_mem(NULL, place.u.addr, ret, 0, context) == 0;
}

// 0 if the register's value in the caller is not in memory.
static uint64_t slot_of(unw_cursor_t *cursor, unw_regnum_t number)
{
	unw_save_loc_t saved = place_of(cursor, number);
	return saved.type == UNW_SLT_MEMORY ? saved.u.addr : 0;
}

// Where the unwind information fails it, libunwind takes the function for a leaf, and says nothing of that. Only then
// does it give the pc the link register's place.
static bool has_guessed_leaf(unw_cursor_t *cursor)
{
	if (!MF_HAS_LINK_REGISTER)
		return false;
	unw_save_loc_t saved = place_of(cursor, MF_PC);
	return saved.type == UNW_SLT_REG && saved.u.regnum == MF_LINK_REGISTER;
}

static bool step_once(unw_addr_space_t space, struct step_context *context, unw_cursor_t *ret)
{
	return unw_init_remote(ret, space, context) == 0 && unw_step(ret) >= 0 && !has_guessed_leaf(ret);
}

// A function that realigns its stack gives its saved registers' places from the frame pointer. libunwind 1.2 restores
// that register midway, and counts the other places from the caller's value. Only then does a step read the saved
// frame pointer, so we see it happen, and step again with the callee's value in that slot.
static bool step(unw_addr_space_t space, struct step_context *context, unw_cursor_t *ret)
{
	if (!step_once(space, context, ret))
		return false;
	if (MF_HAS_LINK_REGISTER || !context->has_read_at_fp || slot_of(ret, MF_FP) != context->registers->value[MF_FP])
		return true;
	context->hides_saved_fp = true;
	bool has_stepped = step_once(space, context, ret);
	context->hides_saved_fp = false;
	return has_stepped;
}

// longjmp and setcontext give the caller's sp a rule of its own. libunwind before 1.7 notes the place, but answers
// with the CFA. Later versions give the CFA itself as the place when there is no such rule.
static bool find_callers_sp(unw_cursor_t *cursor, struct step_context *context, unw_word_t *ret)
{
	unw_save_loc_t saved = place_of(cursor, MF_SP);
	if (unw_get_reg(cursor, MF_SP, ret) < 0)
		return false;
	bool has_own_rule = saved.type == UNW_SLT_REG ? saved.u.regnum != MF_SP :
							saved.type == UNW_SLT_MEMORY && saved.u.addr != *ret;
	return !has_own_rule || read_place(context, saved, ret);
}

// An outermost frame says that its return address is undefined, and libunwind then gives a pc of zero. So it does for a
// return address that is zero, which is only damage. unw_get_save_loc tells the two apart only since libunwind 1.4, but
// a write does in every version: it is UNW_EBADREG if the pc has no place, and otherwise our accessors refuse it.
static bool has_left_root(unw_cursor_t *cursor, unw_regnum_t return_column)
{
	unw_word_t pc;
	unw_word_t cfa;
	if (unw_get_reg(cursor, UNW_REG_IP, &pc) < 0 || pc != 0 || unw_get_reg(cursor, MF_SP, &cfa) < 0)
		return false;
	// libunwind takes the address zero for no place, and a damaged frame pointer can put the return address there.
	return cfa >= MF_PAGE_SIZE && unw_set_reg(cursor, return_column, 0) == -UNW_EBADREG;
}

enum mf_unwind_status mf_accessors_step(struct mf_accessors *accessors, struct mf_instruction at,
					const struct mf_registers *registers, struct mf_stack_reader stack,
					struct mf_step *ret)
{
	struct step_context context = { .registers = registers, .stack = stack, .failure = MF_UNWIND_NO_INFO };
	unw_cursor_t cursor;
	if (!find_table(accessors->modules, at, &context))
		return MF_UNWIND_NO_INFO;
	if (!make_space(accessors))
		return MF_UNWIND_NO_MEMORY;
	if (!step(accessors->space, &context, &cursor))
		return context.failure;
	unw_regnum_t return_column = MF_HAS_LINK_REGISTER ? (unw_regnum_t)context.traits.return_column : MF_PC;
	if (has_left_root(&cursor, return_column))
		return MF_UNWIND_ROOT;

	*ret = (struct mf_step){ .signal = context.traits.is_signal_frame };
	unw_word_t value;
	if (!find_callers_sp(&cursor, &context, &value))
		return context.failure;
	mf_register_set(&ret->caller, MF_SP, value);
	mf_register_mask wanted = ret->signal ? MF_ALL_REGISTERS : MF_CALLEE_SAVED_MASK | MF_REGISTER_BIT(MF_PC);
	for (unsigned number = 0; number < MF_REGISTER_COUNT; number++)
		if (number != MF_SP && wanted >> number & 1 &&
		    unw_get_reg(&cursor, number == MF_PC ? UNW_REG_IP : (unw_regnum_t)number, &value) == 0)
			mf_register_set(&ret->caller, number, value);
	// With a link register, libunwind 1.8 also gives a pc of zero where the caller's frame pointer is zero.
	if (MF_HAS_LINK_REGISTER && !ret->caller.value[MF_PC] &&
	    !read_place(&context, place_of(&cursor, return_column), &ret->caller.value[MF_PC]))
		return context.failure;
	for (size_t i = 0; i < MF_CALLEE_SAVED_COUNT; i++)
		ret->slots[i] = slot_of(&cursor, mf_callee_saved[i]);
	return mf_register_known(&ret->caller, MF_PC) ? MF_UNWIND_OK : context.failure;
}

static bool read_with_ptrace(void *arg, uint64_t address, uint64_t *ret)
{
	const struct mf_ptrace_reader *reader = arg;
	return _UPT_access_mem(reader->accessors->space, address, ret, 0, reader->handle) == 0;
}

bool mf_ptrace_reader_open(struct mf_ptrace_reader *reader, struct mf_accessors *accessors, pid_t tid,
			   struct mf_registers *registers, struct mf_stack_reader *stack)
{
	*reader =
		(struct mf_ptrace_reader){ accessors, make_space(accessors) ? MF_ALLOCATING(_UPT_create(tid)) : NULL };
	if (!reader->handle)
		return false;
	*stack = (struct mf_stack_reader){ read_with_ptrace, reader };
	*registers = (struct mf_registers){ 0 };
	for (unsigned number = 0; number < MF_REGISTER_COUNT; number++) {
		unw_word_t value;
		if (_UPT_access_reg(accessors->space, (unw_regnum_t)number, &value, 0, reader->handle) == 0)
			mf_register_set(registers, number, value);
	}
	return true;
}

void mf_ptrace_reader_close(struct mf_ptrace_reader *reader)
{
	_UPT_destroy(reader->handle);
}

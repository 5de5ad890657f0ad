#include "runtime/cpython/control.h"

#include "runtime/cpython/bytecode.h"
#include "runtime/cpython/code_search.h"
#include "runtime/cpython/live_frames.h"
#include "runtime/cpython/opcodes.h"
#include "runtime/cpython/tables.h"
#include "target/environment.h"

static struct mf_hooks find_hooks(struct mf_runtime *runtime)
{
	unsigned version = ((struct mf_cpython *)runtime)->build.layout.version;
	// To 3.10, the function that runs code only passes the call on, and a compiler may inline it for the main
	// script.
	const char *compiler = version == MF_PYTHON(3, 9) ? "PyAST_CompileObject" : "_PyAST_Compile";
	return (struct mf_hooks){
		mf_module_symbol(runtime->module, MF_CPYTHON_RUNS_CODE).start,
		version <= MF_PYTHON(3, 10) ? mf_module_symbol(runtime->module, compiler).start : 0,
		mf_module_symbol(runtime->module, "PyTraceBack_Here").start,
	};
}

static struct mf_error *check(struct mf_runtime *runtime)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	if (!mf_opcodes_of(python->build.layout.version))
		return mf_error_new(MF_UNSUPPORTED,
				    "Python breakpoints and steps need CPython " MF_CPYTHON_STEPPABLE
				    ", and this is %s",
				    python->build.version);
	struct mf_hooks hooks = find_hooks(runtime);
	if (!python->build.code_type || !python->build.function_type || !hooks.runs_code || !hooks.passes_exception)
		return mf_error_new(MF_UNSUPPORTED,
				    "Python breakpoints and steps need the symbols of CPython's C API, which %s lacks",
				    runtime->module->file->path);
	return NULL;
}

// The first character of an environment variable; 0 if it is not set, or CPython was started with -E or -I.
static int read_switch(struct mf_runtime *runtime, const char *name)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	uint64_t flag = mf_module_symbol(runtime->module, "Py_IgnoreEnvironmentFlag").start;
	int32_t is_ignored;
	if (flag && mf_target_read(python->modules->target, flag, &is_ignored, sizeof is_ignored) && is_ignored)
		return '\0';
	struct mf_setting setting = { .name = name };
	mf_read_present_environment(python->modules->target,
				    mf_modules_c_symbol(python->modules, MF_ENVIRONMENT_SYMBOL), &setting, 1);
	return setting.is_set ? (unsigned char)setting.value[0] : '\0';
}

static bool may_compile(struct mf_runtime *runtime)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	if (!python->executors.possible || python->build.layout.free_threaded)
		return false;
	bool has_jit = mf_module_symbol(runtime->module, "_Py_Executors_InvalidateAll").start;
	int value = has_jit ? read_switch(runtime, "PYTHON_JIT") : '\0';
	return (value && value != '0') || mf_executors_exist(&python->executors);
}

// The option overrides the variable.
static bool copies_bytecode(struct mf_runtime *runtime)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	if (!python->build.layout.code.tlbc)
		return false;
	mf_tstates_refresh(&python->tstates, python->modules->target);
	struct mf_heap heap = { &python->build.layout, &python->tstates.present, 0 };
	uint64_t sys = mf_heap_module(heap, mf_heap_word(heap, python->build.interpreters), "sys");
	uint64_t option = mf_heap_dict_get(heap, mf_heap_attribute(heap, sys, "_xoptions"), "tlbc");
	return option ? !mf_heap_string_is(heap, option, "0") : read_switch(runtime, "PYTHON_TLBC") != '0';
}

static const char *risk(struct mf_runtime *runtime)
{
	if (may_compile(runtime))
		return "CPython's JIT is on, and compiled code does not stop on its lines. Start the program with PYTHON_JIT=0";
	if (copies_bytecode(runtime))
		return "each thread of this free-threaded CPython runs its own copy of the bytecode, and only the main thread's is watched. If other threads matter, start the program with PYTHON_TLBC=0 or -X tlbc=0";
	return NULL;
}

static const char *read_flow(struct mf_runtime *runtime, uint64_t code, uint64_t bytecode, struct mf_flow *ret)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct mf_snapshot memory = { 0 };
	mf_snapshot_cache_present(&memory, python->modules->target);
	struct mf_heap heap = { &python->build.layout, &memory, 0 };
	const char *trouble = mf_decode_bytecode(heap, code, bytecode, ret);
	// With readable names, importlib's frames are one frame "import NAME", which has no lines.
	char *file = mf_heap_read_string(heap, mf_heap_word(heap, code + heap.layout->code.filename));
	ret->is_plumbing =
		python->context.wants_readable_names && file && mf_import_part_of("", file) != MF_NOT_IMPORTLIB;
	free(file);
	mf_snapshot_free(&memory);
	return trouble;
}

const struct mf_control_ops mf_cpython_control_ops = {
	.check = check,
	.find_hooks = find_hooks,
	.may_compile = may_compile,
	.risk = risk,
	.read_thread = mf_cpython_read_thread,
	.read_frame = mf_cpython_read_frame,
	.read_raised = mf_cpython_read_raised,
	.read_flow = read_flow,
	.identify_code = mf_cpython_identify_code,
	.list_codes = mf_cpython_list_codes,
};

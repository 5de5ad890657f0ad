#include "runtime/cpython/roles.h"

#include "runtime/cpython/builtins.h"
#include "runtime/cpython/launcher.h"
#include "runtime/cpython/state.h"

#include <stdio.h>

// clang-format off
static const char *const call_machinery[] = {
	"_PyEval_Eval*", "PyEval_Eval*", "_PyEval_Vector*", "PyEval_Call*", "_TAIL_CALL_*",
	"*[Vv]ector[Cc]all*", "*_FastCall*", "*_RawFastCall*", "*Call*_StackRef*", "_PyObject_MakeTpCall*",
	"*PyObject_Call", "*PyObject_Call[._A-Z]*", "PyCFunction_Call*", "_PyStack_*", "object_vacall*",
	"call_function*", "do_call*", "ext_do_call*", "fast_function*", "function_call*",
	"function_code_fastcall*", "cfunction_call*", "method_call*", "instancemethod_call*", "slot_tp_call*",
	"thread_run*", "t_bootstrap*", "pythread_wrapper*", "context_run*", "_PyJIT_Entry", "py_trampoline_evaluator*",
	NULL,
};
// The same, by the names in the interpreter's tables.
static const char *const passing_builtins[] = {
	"type", "type.__call__", "function.__call__", "*method.__call__", "*descriptor.__call__",
	"method-wrapper.__call__", "functools.partial.__call__", "Context.run",
	NULL,
};
// clang-format on

static const char *const foreign_function_modules[] = { "_ctypes.*", "_cffi_backend.*", NULL };
static const char *const launchers[] = { MF_CPYTHON_LAUNCHERS, NULL };

static const char *const package_paths[] = { "*/site-packages/*", "*/dist-packages/*", NULL };
static const char *const standard_sources[] = { "<frozen *", "*/lib/python3.*/*", "*/lib64/python3.*/*", NULL };

static bool is_standard_library(const struct mf_file *file)
{
	return strstr(file->path, "/lib-dynload/");
}

bool mf_cpython_is_standard_source(const char *file)
{
	return mf_matches_any(file, standard_sources) && !mf_matches_any(file, package_paths);
}

static bool is_python_api(const char *name)
{
	return (mf_starts_with(name, "Py") || mf_starts_with(name, "_Py")) && !mf_starts_with(name, "PyInit_");
}

// Every name that CPython shares between its files starts with Py or _Py. Other local names tell nothing.
static bool tells_origin(const struct mf_symbol *symbol)
{
	return is_python_api(symbol->name) || (!symbol->local && !mf_starts_with(symbol->name, "PyInit_"));
}

// For an executable that has CPython linked into it. The linker keeps a library's files together, so code whose own
// name does not tell is CPython's if its neighbours on both sides are.
static bool is_linked_in_python(struct mf_file *file, uint64_t address)
{
	const struct mf_symbols *symbols = mf_file_symbols(file);
	const struct mf_symbol *all = symbols->list.items;
	size_t after = mf_span_rank(all, symbols->list.count, sizeof *all, address);
	size_t before = after;
	while (before > 0 && !tells_origin(&all[before - 1]))
		before--;
	if (!before || !is_python_api(all[before - 1].name))
		return false;
	while (after < symbols->list.count && !tells_origin(&all[after]))
		after++;
	return mf_span_holds(all[before - 1].span, address) ||
	       (after < symbols->list.count && is_python_api(all[after].name));
}

enum mf_role mf_cpython_role(struct mf_runtime *runtime, struct mf_module *module, uint64_t address)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct mf_file *file = module->file;
	if (mf_evaluator_find(&python->evaluator, address))
		return MF_ROLE_PLUMBING;
	if (mf_matches_any(file->name, foreign_function_modules))
		return MF_ROLE_GLUE;

	const struct mf_module *executable = mf_modules_main(python->modules);
	bool is_executable = executable && executable->file == file;
	bool is_launcher = is_executable && mf_matches_any(file->name, launchers);
	address -= module->bias;
	if (!is_launcher && (file != runtime->module->file || (is_executable && !is_linked_in_python(file, address))))
		return MF_ROLE_FOREIGN;
	const struct mf_symbol *symbol = mf_file_find_function(file, address);
	if (!symbol)
		return MF_ROLE_GLUE;
	return mf_matches_any(symbol->name, call_machinery) ? MF_ROLE_PLUMBING : MF_ROLE_WORK;
}

enum mf_module_origin mf_cpython_origin(struct mf_runtime *runtime, struct mf_module *module)
{
	const struct mf_file *file = module->file;
	const struct mf_module *executable = mf_modules_main(((struct mf_cpython *)runtime)->modules);
	// Any other executable may have code of its own beside CPython's.
	bool is_interpreter = executable && executable->file == file ? mf_matches_any(file->name, launchers) :
								       file == runtime->module->file;
	if (is_interpreter || is_standard_library(file) || mf_matches_any(file->name, foreign_function_modules))
		return MF_ORIGIN_RUNTIME;
	return mf_matches_any(file->path, package_paths) ? MF_ORIGIN_PACKAGE : MF_ORIGIN_UNKNOWN;
}

bool mf_cpython_can_call(struct mf_runtime *runtime, struct mf_module *module, uint64_t start)
{
	struct mf_python_file source = { module->file, ((struct mf_cpython *)runtime)->build.layout.version,
					 .is_interpreter = module->file == runtime->module->file };
	return mf_is_builtin(source, start - module->bias);
}

// Whoever has a program's symbols knows its functions by them.
static const char *name_if_nameless(struct mf_python_file source, uint64_t address, struct mf_pool *strings)
{
	return mf_file_find_function(source.file, address) ? NULL : mf_find_builtin(source, address, strings).name;
}

// For CPython's own code, which should read alike on every build. But a function of the C API has callers that know
// nothing of the table, and "time_sleep" says more than "sleep".
static const char *name_if_better(struct mf_python_file source, uint64_t address, struct mf_pool *strings)
{
	struct mf_builtin builtin = mf_find_builtin(source, address, strings);
	const struct mf_symbol *symbol = builtin.name ? mf_file_find_function(source.file, builtin.function) : NULL;
	return symbol && (builtin.lacks_owner || (!symbol->local && is_python_api(symbol->name))) ? NULL : builtin.name;
}

static const char *name_in_extension(unsigned version, struct mf_file *file, uint64_t address, struct mf_pool *strings)
{
	struct mf_python_file source = { .file = file, .version = version };
	return is_standard_library(file) ? name_if_better(source, address, strings) :
					   name_if_nameless(source, address, strings);
}

// By the tag in its name, or else by the directory that it is installed in.
static bool is_built_for(const struct mf_cpython *python, const struct mf_file *extension)
{
	unsigned major = MF_PYTHON_MAJOR(python->build.layout.version);
	unsigned minor = MF_PYTHON_MINOR(python->build.layout.version);
	char text[MF_VERSION_SIZE];
	snprintf(text, sizeof text, strstr(extension->name, ".cpython-") ? ".cpython-%u%u" : "/python%u.%u/", major,
		 minor);
	return strstr(extension->path, text);
}

void mf_cpython_name_native(struct mf_runtime *runtime, struct mf_module *module, uint64_t address,
			    struct mf_native_facts *facts)
{
	struct mf_cpython *python = (struct mf_cpython *)runtime;
	struct mf_python_file source = { runtime->module->file, python->build.layout.version, .is_interpreter = true };
	if (!module->loaded || mf_evaluator_find(&python->evaluator, address))
		return;
	if (module->file != source.file) {
		// An earlier Python of the process may have offered its own version.
		if (!facts->namer.find || is_built_for(python, module->file))
			facts->namer = (struct mf_namer){ name_in_extension, source.version };
	} else if (facts->role == MF_ROLE_FOREIGN) {
		facts->name = name_if_nameless(source, address - module->bias, python->context.strings);
	} else {
		facts->name = name_if_better(source, address - module->bias, python->context.strings);
		// A name takes no frame out of the stack, which programs read. The view folds it for people.
		facts->only_passes_call = facts->name && mf_matches_any(facts->name, passing_builtins);
		if (facts->name && !facts->only_passes_call)
			facts->role = MF_ROLE_WORK;
	}
}

#include "runtime/cpython/locate.h"

#include "elf/link_map.h"
#include "target/code.h"

#include <ctype.h>
#include <stdio.h>

#define MAX_BSS_SIZE (64 * MF_MIB)
#define VERSION_BUFFER_SIZE 250 // Py_GetVersion's
#define MAX_VERSION_PART 255

static bool follows_another_python(struct mf_modules *modules, struct mf_module *module)
{
	MF_EACH(mapped, &modules->mapped)
		if (mapped->module != module && mf_starts_with(mapped->module->file->name, "libpython") &&
		    mf_is_loaded_before(modules, mapped->module, module) &&
		    mf_module_symbol(mapped->module, "Py_Initialize").start)
			return true;
	return false;
}

// If the executable refers to a library's variable directly, the executable holds the copy that is used. A second
// Python keeps to its own variables.
static uint64_t find_variable(struct mf_modules *modules, struct mf_module *module, const char *name)
{
	uint64_t address = mf_module_symbol(module, name).start;
	struct mf_module *executable = mf_modules_main(modules);
	if (!address || !executable || executable->file == module->file ||
	    mf_module_symbol(executable, "Py_Initialize").start)
		return address;
	uint64_t copy = mf_module_symbol(executable, name).start;
	return copy && !follows_another_python(modules, module) ? copy : address;
}

static uint64_t find_runtime(struct mf_modules *modules, struct mf_module *module)
{
	GElf_Shdr section;
	uint64_t address = find_variable(modules, module, "_PyRuntime");
	if (!address && mf_image_section(&module->file->image, MF_CPYTHON_SECTION, &section))
		address = section.sh_addr + module->bias;
	return address;
}

static uint64_t find_interp_head(struct mf_target *target, struct mf_module *module)
{
	uint64_t head =
		mf_getter_operand(target, mf_module_symbol(module, "PyInterpreterState_Head").start, MF_RETURNS_VALUE);
	return head ? head : mf_module_symbol(module, "interp_head").start;
}

static bool parse_part(const char **text, unsigned *ret)
{
	char *end;
	if (!isdigit((unsigned char)**text))
		return false;
	unsigned long value = strtoul(*text, &end, 10);
	*text = end;
	*ret = (unsigned)value;
	return value <= MAX_VERSION_PART;
}

// "3.9.18 (main, ...) \n[GCC 12.2.0]", with a vendor's name perhaps between bars after the number.
static bool parse_version(const char *text, uint32_t *ret)
{
	unsigned major;
	unsigned minor;
	unsigned micro;
	if (!parse_part(&text, &major) || *text++ != '.' || !parse_part(&text, &minor) || *text++ != '.' ||
	    !parse_part(&text, &micro))
		return false;
	unsigned level = *text == 'a' ? MF_ALPHA : *text == 'b' ? MF_BETA : *text == 'r' ? MF_CANDIDATE : MF_FINAL;
	unsigned serial = 0;
	text += strspn(text, "abrc");
	if (level != MF_FINAL)
		parse_part(&text, &serial);
	text += strcspn(text, " ");
	*ret = MF_HEX_VERSION(major, minor, micro, level, MF_HEX_SERIAL(serial));
	return (mf_starts_with(text, " (") || mf_starts_with(text, " |")) &&
	       memchr(text, '[', strnlen(text, VERSION_BUFFER_SIZE));
}

// Before 3.11 the only record of the version is the text that start-up formats for sys.version.
// The constant itself is of no use: the linker merges it into other strings.
static bool scan_for_version(struct mf_target *target, const struct mf_module *module, uint32_t *ret)
{
	bool found = false;
	GElf_Phdr segment;
	for (size_t index = 0; !found && mf_image_next_segment(&module->file->image, &index, &segment);) {
		size_t size = MF_MIN(segment.p_memsz - segment.p_filesz, MAX_BSS_SIZE);
		char *bss = size && segment.p_flags & PF_W ? mf_calloc(size + 1, 1) : NULL;
		if (bss)
			mf_target_read(target, module->bias + segment.p_vaddr + segment.p_filesz, bss, size);
		for (size_t at = 0; bss && !found && at < size; at++)
			found = (bss[at] == '2' || bss[at] == '3') && bss[at + 1] == '.' &&
				parse_version(bss + at, ret);
		free(bss);
	}
	return found;
}

static bool read_version(struct mf_target *target, struct mf_module *module, uint64_t runtime, uint32_t *ret)
{
	if (runtime && mf_cpython_read_published_version(target, runtime, ret))
		return true;
	uint64_t constant = mf_module_symbol(module, "Py_Version").start;
	return constant ? mf_target_read(target, constant, ret, sizeof *ret) : scan_for_version(target, module, ret);
}

static void format_version(uint32_t hex, char text[MF_VERSION_SIZE])
{
	int length =
		snprintf(text, MF_VERSION_SIZE, "%u.%u.%u", MF_HEX_MAJOR(hex), MF_HEX_MINOR(hex), MF_HEX_MICRO(hex));
	unsigned level = MF_HEX_LEVEL(hex);
	if (level != MF_FINAL)
		snprintf(text + length, MF_VERSION_SIZE - (size_t)length, "%s%u",
			 level == MF_ALPHA ? "a" : (level == MF_BETA ? "b" : "rc"), MF_HEX_SERIAL(hex));
}

static struct mf_error *not_started(void)
{
	return mf_error_new(MF_GONE, "CPython has not started");
}

static struct mf_error *state_not_found(const struct mf_module *module, const struct mf_cpython_build *build)
{
	return mf_error_new(MF_UNSUPPORTED,
			    "the state of CPython %s was not found in %s, so only native frames are shown",
			    build->version, module->file->path);
}

struct mf_error *mf_cpython_locate(struct mf_modules *modules, struct mf_module *module, bool *found,
				   struct mf_cpython_build *ret)
{
	struct mf_target *target = modules->target;
	*ret = (struct mf_cpython_build){ .evaluator = mf_module_symbol(module, "_PyEval_EvalFrameDefault") };
	if (!ret->evaluator.start)
		ret->evaluator = mf_module_symbol(module, "PyEval_EvalFrameEx");
	GElf_Shdr section;
	// Data that is mapped executable is a module too, but does not load, and is no second CPython.
	*found = ret->evaluator.start ||
		 (mf_module_load(module) && mf_image_section(&module->file->image, MF_CPYTHON_SECTION, &section));
	if (!*found)
		return NULL;

	uint32_t version;
	ret->runtime = find_runtime(modules, module);
	ret->none = find_variable(modules, module, "_Py_NoneStruct");
	ret->code_type = find_variable(modules, module, "PyCode_Type");
	ret->function_type = find_variable(modules, module, "PyFunction_Type");
	if (!read_version(target, module, ret->runtime, &version))
		return not_started();
	format_version(version, ret->version);
	ret->is_candidate = MF_HEX_LEVEL(version) == MF_CANDIDATE;
	enum mf_layout_status status = mf_cpython_load_layout(target, ret->runtime, version, &ret->layout);
	if (status == MF_LAYOUT_UNKNOWN)
		return mf_error_new(
			MF_UNSUPPORTED,
			"CPython %s is not supported (we know the releases and release candidates of " MF_CPYTHON_SUPPORTED
			"), so only native frames are shown",
			ret->version);
	if (status == MF_LAYOUT_DIFFERENT)
		return mf_error_new(
			MF_UNSUPPORTED,
			"this build of CPython %s describes its structures in a way that we do not know, so only native frames are shown",
			ret->version);
	if (status == MF_LAYOUT_UNREADABLE)
		return state_not_found(module, ret);

	if (ret->layout.version <= MF_PYTHON(3, 11))
		ret->import_locker = mf_module_symbol(module, "_PyImport_AcquireLock");
	if (ret->layout.gil_style == MF_GIL_CURRENT_THREAD) {
		ret->interpreters = find_interp_head(target, module);
		ret->current_tstate = find_variable(modules, module, "_PyThreadState_Current");
		if (ret->layout.version == MF_PYTHON(2, 7))
			ret->gil_lock = mf_getter_operand(target, mf_module_symbol(module, "PyEval_ReleaseLock").start,
							  MF_PASSES_VALUE_ON);
	} else if (ret->runtime) {
		ret->interpreters = ret->runtime + ret->layout.runtime.interpreters_head;
	}
	uint64_t head;
	if (!ret->interpreters || !mf_target_read(target, ret->interpreters, &head, sizeof head))
		return state_not_found(module, ret);
	// A process can hold a second copy of the interpreter that it never uses.
	return head ? NULL : not_started();
}

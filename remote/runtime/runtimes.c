#include "runtime/cpython/cpython.h"
#include "runtime/pypy/pypy.h"
#include "runtime/runtime.h"

static const struct mf_runtime_ops *const runtimes[] = {
	&mf_cpython_ops,
	&mf_pypy_ops,
};

// Gives true when the search is over.
static bool try_module(struct mf_runtime_context context, struct mf_module *module, struct mf_runtime **ret)
{
	if (module->has_no_runtime)
		return false;
	bool recognised = false;
	for (size_t i = 0; i < MF_COUNT(runtimes) && !*ret; i++) {
		struct mf_error *error = runtimes[i]->attach(context, module, ret);
		// An interpreter that has not started yet is asked again later.
		recognised |= *ret || (error && mf_error_kind(error) != MF_UNSUPPORTED);
		if (error && mf_error_kind(error) != MF_GONE)
			mf_notice(context.modules->notices, "%s", mf_error_message(error));
		mf_error_free(error);
	}
	module->has_no_runtime = !recognised;
	return *ret != NULL;
}

struct mf_runtime *mf_runtime_find(struct mf_runtime_context context)
{
	// Looking into a module means opening it, so the likely ones go first.
	struct mf_runtime *runtime = NULL;
	const struct mf_module *program = mf_modules_main(context.modules);
	for (int likely = 1; likely >= 0; likely--) {
		MF_EACH(mapped, &context.modules->mapped) {
			struct mf_module *module = mapped->module;
			bool is_likely = module == program || mf_starts_with(module->file->name, "libpy");
			if (is_likely == likely && try_module(context, module, &runtime))
				return runtime;
		}
	}
	return NULL;
}

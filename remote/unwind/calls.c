#include "unwind/calls.h"

#include "target/code.h"

bool mf_call_may_lead_to(struct mf_walker *walker, uint64_t return_address, struct mf_span function)
{
	uint64_t callee;
	if (!mf_follows_call(&walker->code, return_address, &callee))
		return false;
	if (!callee || mf_span_holds(function, callee))
		return true;
	struct mf_module *module = mf_modules_find(walker->modules, callee);
	return module && mf_may_jump_to(walker, mf_module_function_span(module, callee), function);
}

#include "unwind/walker.h"

struct mf_error *mf_walker_init(struct mf_walker *walker, struct mf_modules *modules, struct mf_code_map *code_map)
{
	*walker = (struct mf_walker){ .modules = modules,
				      .code_map = code_map,
				      .accessors = mf_accessors_create(modules) };
	return walker->accessors ? NULL : mf_error_no_memory();
}

void mf_walker_deinit(struct mf_walker *walker)
{
	mf_vec_free(&walker->trial.frames);
	MF_EACH_IN(anchoring, walker->anchorings)
		mf_vec_free(&anchoring->anchors.addresses);
	mf_snapshot_free(&walker->code);
	mf_map_free(&walker->rules, NULL);
	mf_map_free(&walker->musl_rules, free);
	mf_map_free(&walker->kernel_rules, free);
	mf_map_free(&walker->libffi_calls, NULL);
	mf_map_free(&walker->is_musl, NULL);
	mf_accessors_destroy(walker->accessors);
}

void mf_walker_forget_rules(struct mf_walker *walker)
{
	mf_map_clear(&walker->rules, NULL);
	mf_map_clear(&walker->musl_rules, free);
	mf_map_clear(&walker->libffi_calls, NULL);
	MF_EACH_IN(anchoring, walker->anchorings)
		anchoring->distance = 0;
}

const struct mf_rule *mf_walker_cached_rule(struct mf_walker *walker, struct mf_map *rules, uint64_t key,
					    struct mf_instruction at)
{
	struct mf_rule *rule = mf_map_get(rules, key);
	if (rule)
		return rule;
	rule = mf_malloc(sizeof *rule);
	if (!rule || !mf_map_put(rules, key, rule)) {
		free(rule);
		return NULL;
	}
	mf_rule_learn(walker->accessors, at, rule);
	return rule;
}

static const struct mf_rule no_info = { .kind = MF_RULE_NO_INFO };

// A rule holds wherever its file is loaded, so it is kept with the file. Its lack is not: another process may have the
// debug file.
static const struct mf_rule *rule_in_module(struct mf_walker *walker, struct mf_module *module, uint64_t address)
{
	if (!mf_module_load(module))
		return &no_info;
	const struct mf_rule *known = mf_file_note(module->file, address - module->bias);
	if (known)
		return known;
	uint64_t failures = mf_allocation_failures();
	struct mf_rule rule;
	mf_rule_learn(walker->accessors, (struct mf_instruction){ .address = address }, &rule);
	if (mf_allocation_failures() != failures)
		return NULL;
	return rule.kind == MF_RULE_NO_INFO ?
		       &no_info :
		       mf_file_add_note(module->file, address - module->bias, &rule, sizeof rule);
}

// Code outside the modules gets no entry, as a module may come to be loaded there.
const struct mf_rule *mf_walker_rule(struct mf_walker *walker, uint64_t address)
{
	struct mf_module *module = mf_modules_find(walker->modules, address);
	const struct mf_rule *rule = module ? mf_map_get(&walker->rules, address) : &no_info;
	if (rule)
		return rule;
	rule = rule_in_module(walker, module, address);
	return rule && mf_map_put(&walker->rules, address, (void *)rule) ? rule : NULL;
}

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
	mf_vec_free(&walker->anchors.addresses);
	mf_snapshot_free(&walker->code);
	mf_map_free(&walker->rules, free);
	mf_map_free(&walker->musl_rules, free);
	mf_map_free(&walker->is_musl, NULL);
	mf_accessors_destroy(walker->accessors);
}

void mf_walker_forget_rules(struct mf_walker *walker)
{
	mf_map_clear(&walker->rules, free);
	mf_map_clear(&walker->musl_rules, free);
	walker->anchor_distance = 0;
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

// Code outside the modules gets no entry, as a module may come to be loaded there.
const struct mf_rule *mf_walker_rule(struct mf_walker *walker, uint64_t address)
{
	static const struct mf_rule no_info = { .kind = MF_RULE_NO_INFO };
	if (!mf_modules_find(walker->modules, address))
		return &no_info;
	return mf_walker_cached_rule(walker, &walker->rules, address, (struct mf_instruction){ .address = address });
}

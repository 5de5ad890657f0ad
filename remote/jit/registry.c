#include "jit/registry.h"

#include <inttypes.h>

// A scan this short is not worth a rest, during which new code would go without its name.
#define NEGLIGIBLE_SCAN (100 * MF_MICROSECOND)

const char *const mf_registry_symbols[] = {
	"__jit_debug_descriptor", "_U_dyn_info_list", "_U_dyn_info_list_addr", "__register_frame_info",
	"unseen_objects",	  "seen_objects",     "registered_frames",     NULL,
};

void mf_registry_init(struct mf_registry *registry, const struct mf_registry_kind *kind, struct mf_modules *modules,
		      struct mf_snapshot *memory, uint64_t *serial)
{
	*registry = (struct mf_registry){ .kind = kind, .modules = modules, .memory = memory };
	mf_layer_init(&registry->layer, serial);
}

static void destroy_registration(void *registration)
{
	mf_registration_destroy(registration);
}

void mf_registry_deinit(struct mf_registry *registry)
{
	mf_layer_clear(&registry->layer);
	mf_map_free(&registry->by_node, destroy_registration);
	mf_map_free(&registry->modules_asked, NULL);
	mf_map_free(&registry->visited, NULL);
	mf_vec_free(&registry->roots);
	mf_vec_free(&registry->visits);
}

static void withdraw(struct mf_registry *registry, struct mf_registration *registration)
{
	MF_EACH(span, &registration->spans) {
		struct mf_jit_code *code = mf_layer_find(&registry->layer, span->start);
		if (code && code->registration == registration)
			mf_layer_remove(&registry->layer, code);
	}
	registry->size -= registration->size;
	mf_map_remove(&registry->by_node, registration->node);
	mf_registration_destroy(registration);
}

// Withdraws the registration if it no longer holds.
static bool confirm(struct mf_registry *registry, struct mf_registration *registration)
{
	if (registration->checked_in != registry->generation &&
	    !mf_registration_holds(registration, registry->memory)) {
		withdraw(registry, registration);
		return false;
	}
	registration->checked_in = registry->generation;
	return true;
}

struct mf_jit_code *mf_registry_find(struct mf_registry *registry, uint64_t address, bool *withdrawn)
{
	struct mf_jit_code *code = mf_layer_find(&registry->layer, address);
	if (!code || confirm(registry, code->registration))
		return code;
	*withdrawn = true;
	return NULL;
}

// A registration that cannot be loaded is remembered too, so that its node is not read again.
static void load(struct mf_registry *registry, const struct mf_registry_visit *visit)
{
	if (registry->size > MF_MAX_LAYER_SIZE) {
		mf_notice(registry->modules->notices,
			  "a JIT has registered more than %zu MB of tables, so its newest code is not read",
			  MF_MAX_LAYER_SIZE / MF_MIB);
		return;
	}
	struct mf_registration *registration = mf_registration_create(visit->node);
	if (!registration)
		return;
	if (!mf_registration_read(registration, registry->memory, visit->link, NULL) ||
	    !mf_map_put(&registry->by_node, visit->node, registration)) {
		mf_registration_destroy(registration);
		return;
	}
	registration->checked_in = registry->generation;
	registry->kind->load(registration, registry->memory);
	registry->size += registration->size;
	if (registration->is_too_large)
		mf_notice(
			registry->modules->notices,
			"a JIT has registered an image or a table that is too large for us, so some of its code is not read");
	bool had_forgotten = registry->layer.has_forgotten;
	const char *name = registration->name ? registration->name : "";
	MF_EACH(span, &registration->spans) {
		struct mf_jit_code *code = mf_jit_code_create(*span, name, strlen(name), registration->details);
		if (code)
			code->registration = registration;
		mf_layer_add(&registry->layer, code);
	}
	if (registry->layer.has_forgotten && !had_forgotten)
		mf_notice(
			registry->modules->notices,
			"a JIT has registered more code than fits in our %zu MB, so the code that was unused the longest "
			"is forgotten",
			MF_MAX_LAYER_SIZE / MF_MIB);
}

bool mf_registry_visit(struct mf_registry *registry, uint64_t node, struct mf_span link)
{
	if (registry->visited.count == MF_MAX_REGISTRATIONS) {
		mf_notice(registry->modules->notices,
			  "a JIT's list has more than %d entries, and the rest are not read", MF_MAX_REGISTRATIONS);
		return false;
	}
	// Lists can lead in a circle, and two roots to one node.
	if (mf_map_get(&registry->visited, node) || !mf_map_put(&registry->visited, node, registry))
		return false;
	struct mf_registration *known = mf_map_get(&registry->by_node, node);
	if (known && confirm(registry, known))
		return !registry->only_newest;
	return mf_vec_push(&registry->visits, ((struct mf_registry_visit){ node, link }));
}

void mf_registry_visit_list(struct mf_registry *registry, uint64_t head, size_t next_offset)
{
	uint64_t node;
	for (uint64_t link = head; (node = mf_snapshot_word_or_zero(registry->memory, link)) && node % MF_WORD == 0 &&
				   mf_registry_visit(registry, node, (struct mf_span){ link, link + MF_WORD });)
		link = node + next_offset;
}

static void withdraw_unvisited(struct mf_registry *registry)
{
	MF_VEC(struct mf_registration *) gone = { 0 };
	for (size_t i = 0; i < registry->by_node.capacity; i++) {
		const struct mf_map_slot *slot = &registry->by_node.slots[i];
		if (slot->value && !mf_map_get(&registry->visited, slot->key) && !mf_vec_push(&gone, slot->value))
			break;
	}
	MF_EACH(registration, &gone)
		withdraw(registry, *registration);
	mf_vec_free(&gone);
}

static bool scan(struct mf_registry *registry, bool only_newest)
{
	uint64_t serial = *registry->layer.serial;
	registry->only_newest = only_newest;
	registry->visits.count = 0;
	mf_map_clear(&registry->visited, NULL);
	MF_EACH(root, &registry->roots)
		if (root->module->mapped)
			registry->kind->walk(registry, root->address);
	if (!only_newest)
		withdraw_unvisited(registry);
	// Oldest first, so that the newer registration keeps an address that two claim.
	for (size_t i = registry->visits.count; i-- > 0;)
		load(registry, &registry->visits.items[i]);
	return *registry->layer.serial != serial;
}

bool mf_registry_scan(struct mf_registry *registry, bool only_newest)
{
	if (!registry->roots.count || registry->scanned_in == registry->generation)
		return false;
	if (only_newest)
		return scan(registry, true);
	uint64_t start = mf_now();
	if (start < registry->scan_rests_until)
		return false;
	registry->scanned_in = registry->generation;
	bool found = scan(registry, false);
	if (!found && mf_now() - start > NEGLIGIBLE_SCAN)
		registry->scan_rests_until = mf_rest_until(start);
	return found;
}

void mf_registry_review(struct mf_registry *registry)
{
	scan(registry, false);
}

void mf_registry_add_root(struct mf_registry *registry, const struct mf_module *module, uint64_t address)
{
	MF_EACH(root, &registry->roots)
		if (root->address == address && root->module->mapped)
			return;
	if (address && mf_vec_push(&registry->roots, ((struct mf_registry_root){ address, module })))
		mf_log(&registry->modules->notices->log, "%s has a list of generated code at %#" PRIx64,
		       module->file->path, address);
}

static bool may_have_roots(struct mf_module *module)
{
	return !mf_file_surely_lacks(module->file, &module->mapping, mf_registry_symbols) && mf_module_load(module);
}

bool mf_registry_ask_module(struct mf_registry *registry, struct mf_module *module)
{
	if (mf_map_get(&registry->modules_asked, (uintptr_t)module) ||
	    !mf_map_put(&registry->modules_asked, (uintptr_t)module, module) || !may_have_roots(module))
		return false;
	size_t count = registry->roots.count;
	mf_file_seek_symbols(module->file, mf_registry_symbols);
	registry->kind->find_roots(registry, module);
	return registry->roots.count > count && scan(registry, false);
}

bool mf_registry_search_modules(struct mf_registry *registry)
{
	uint64_t start = mf_now();
	if (!registry->kind->search_for_roots || start < registry->search_rests_until)
		return false;
	size_t count = registry->roots.count;
	MF_EACH(mapped, &registry->modules->mapped)
		if (may_have_roots(mapped->module))
			registry->kind->search_for_roots(registry, mapped->module);
	registry->search_rests_until = mf_rest_until(start);
	return registry->roots.count > count && scan(registry, false);
}

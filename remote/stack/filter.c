#include "stack/filter.h"

// glibc's start-up has this many frames, counting the executable's entry point. Stripped, they lack names.
#define MAX_STARTUP_FRAMES 3

static size_t depth_without_startup(const struct mf_merged_stack *stack)
{
	size_t depth = stack->frames.count;
	for (; depth > 1; depth--) {
		const struct mf_site_record *site = stack->frames.items[depth - 1].site;
		bool may_be_startup = site->role == MF_ROLE_SYSTEM && site->nameless &&
				      stack->frames.count - depth < MAX_STARTUP_FRAMES;
		if (!site->starts_threads && !may_be_startup)
			break;
	}
	return depth;
}

static bool is_program_frame(const struct mf_site_key *key)
{
	return key->kind == MF_FRAME_PYTHON || (key->label && key->label->language);
}

void mf_filter(struct mf_merged_stack *stack)
{
	// Inside the innermost Python or Java frame, the interpreter's own frames say what the interpreter is doing.
	// But where they lead on to an extension, the frames without a telling name only pass the call along.
	bool inside_program = true;
	bool leads_to_extension = false;
	enum mf_role last_role = MF_ROLE_FOREIGN;
	size_t kept = 0;
	size_t depth = depth_without_startup(stack);
	for (size_t i = 0; i < depth; i++) {
		const struct mf_site_record *site = stack->frames.items[i].site;
		bool keep = true;
		switch (site->role) {
		case MF_ROLE_FOREIGN:
			inside_program &= !is_program_frame(&site->key);
			leads_to_extension |= site->key.kind != MF_FRAME_GAP;
			break;
		case MF_ROLE_SYSTEM:
			break;
		case MF_ROLE_WORK:
			keep = inside_program;
			break;
		case MF_ROLE_GLUE:
			keep = inside_program && !leads_to_extension;
			break;
		case MF_ROLE_OPAQUE:
			keep = inside_program && !leads_to_extension && last_role != MF_ROLE_OPAQUE;
			break;
		case MF_ROLE_PLUMBING:
			keep = false;
			break;
		case MF_ROLE_FFI:
			leads_to_extension = true;
			keep = false;
			break;
		}
		last_role = site->role;
		stack->frames.items[i].hidden = !keep;
		kept += keep;
	}
	for (size_t i = depth; i < stack->frames.count; i++)
		stack->frames.items[i].hidden = true;
	if (depth && !kept)
		stack->frames.items[0].hidden = false;
}

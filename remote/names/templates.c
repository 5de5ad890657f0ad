// In the text of a C++ name, < and > may be brackets or operators, and libiberty gives no text at all for a symbol of
// over 1,024 characters. So a C++ symbol is folded as a tree. Rust, and names that were never mangled, go by their
// text.
#include "names/templates.h"

#include "elf/demangle.h"
#include "names/draft.h"
#include "names/name.h"

#include <stdio.h>

#define HAVE_DECL_BASENAME 1 // or libiberty declares its own
#include <libiberty/demangle.h>

// libiberty's parser recurses up to once for each character. PyTorch's longest symbol has about 10,000.
#define MAX_SYMBOL_SIZE (12 * MF_KIB)
#define MAX_PENDING_PARTS 128

// What is still to be written: a part of the tree, or else a text.
struct part {
	struct demangle_component *node;
	const char *text;
};

struct outline {
	struct mf_draft draft;
	struct part pending[MAX_PENDING_PARTS]; // the next one last
	size_t count;
};

static void put_off(struct outline *outline, struct demangle_component *node, const char *text)
{
	if (outline->count == MAX_PENDING_PARTS || (!node && !text))
		outline->draft.has_failed = true;
	else
		outline->pending[outline->count++] = (struct part){ node, text };
}

static void add_piece(const char *piece, size_t size, void *draft)
{
	mf_draft_add_bytes(draft, piece, size);
}

static void add_number(struct mf_draft *draft, int index)
{
	char text[sizeof "#-2147483648}"];
	snprintf(text, sizeof text, "#%ld}", index + 1L);
	mf_draft_add(draft, text);
}

static const char *folded_parameters(const struct demangle_component *list)
{
	return list && list->type == DEMANGLE_COMPONENT_ARGLIST && !list->u.s_binary.left ? "()" : "(...)";
}

static void add_part(struct outline *outline, struct demangle_component *node)
{
	struct mf_draft *draft = &outline->draft;
	switch (node->type) {
	case DEMANGLE_COMPONENT_QUAL_NAME:
	case DEMANGLE_COMPONENT_LOCAL_NAME:
		put_off(outline, node->u.s_binary.right, NULL);
		put_off(outline, NULL, "::");
		put_off(outline, node->u.s_binary.left, NULL);
		break;
	case DEMANGLE_COMPONENT_TEMPLATE:
		put_off(outline, NULL, "<...>");
		put_off(outline, node->u.s_binary.left, NULL);
		break;
	case DEMANGLE_COMPONENT_TYPED_NAME: {
		const struct demangle_component *type = node->u.s_binary.right;
		bool is_function = type && type->type == DEMANGLE_COMPONENT_FUNCTION_TYPE;
		put_off(outline, NULL, folded_parameters(is_function ? type->u.s_binary.right : NULL));
		put_off(outline, node->u.s_binary.left, NULL);
		break;
	}
	case DEMANGLE_COMPONENT_THUNK:
	case DEMANGLE_COMPONENT_VIRTUAL_THUNK:
	case DEMANGLE_COMPONENT_COVARIANT_THUNK:
		mf_draft_add(draft, "thunk to ");
		put_off(outline, node->u.s_binary.left, NULL);
		break;
	case DEMANGLE_COMPONENT_TAGGED_NAME:
	case DEMANGLE_COMPONENT_CONST_THIS:
	case DEMANGLE_COMPONENT_VOLATILE_THIS:
	case DEMANGLE_COMPONENT_RESTRICT_THIS:
	case DEMANGLE_COMPONENT_REFERENCE_THIS:
	case DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS:
		put_off(outline, node->u.s_binary.left, NULL);
		break;
	case DEMANGLE_COMPONENT_LAMBDA:
		mf_draft_add(draft, "{lambda");
		mf_draft_add(draft, folded_parameters(node->u.s_unary_num.sub));
		add_number(draft, node->u.s_unary_num.num);
		break;
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
		draft->has_failed |= !cplus_demangle_print_callback(DMGL_NO_OPTS, node, add_piece, draft);
		break;
	default:
		draft->has_failed = true;
	}
}

static bool ends_in_less_than(const struct mf_draft *draft)
{
	return draft->text.count && draft->text.items[draft->text.count - 1] == '<';
}

static const char *fold_tree(struct mf_pool *pool, const char *symbol)
{
	if (strlen(symbol) > MAX_SYMBOL_SIZE)
		return NULL;
	void *nodes = NULL;
	struct outline outline = { 0 };
	put_off(&outline, MF_ALLOCATING(cplus_demangle_v3_components(symbol, DMGL_NO_OPTS, &nodes)), NULL);
	while (outline.count && !outline.draft.has_failed) {
		struct part part = outline.pending[--outline.count];
		if (part.node) {
			add_part(&outline, part.node);
			continue;
		}
		if (part.text[0] == '<' && ends_in_less_than(&outline.draft))
			mf_draft_add(&outline.draft, " ");
		mf_draft_add(&outline.draft, part.text);
	}
	free(nodes);
	return mf_draft_finish(&outline.draft, pool);
}

// The length of "operator<<" or the like at `at`, with the space that may part it from its arguments; or 0.
static size_t operator_length(const char *name, const char *at)
{
	static const char *const longest_first[] = {
		"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"
	};
	const char *sign = at > name && mf_is_word_character(at[-1]) ? NULL : mf_after(at, "operator");
	MF_EACH_IN(known, longest_first) {
		const char *end = sign ? mf_after(sign, *known) : NULL;
		if (end)
			return (size_t)(end - at) + mf_starts_with(end, " <");
	}
	return 0;
}

// Where the arguments that start at `open` end; NULL if they do not.
static const char *skip_arguments(const char *name, const char *open)
{
	size_t depth = 0;
	for (const char *at = open; *at;) {
		size_t operator= operator_length(name, at);
		if (operator|| mf_starts_with(at, "->")) {
			at += operator?: strlen("->");
			continue;
		}
		depth += *at == '<';
		if (*at++ == '>' && --depth == 0)
			return at;
	}
	return NULL;
}

// Rust also has <Type as Trait> and <impl Trait for Type>, which say whose method it is.
static bool starts_arguments(const char *name, const char *at)
{
	if (*at != '<' || at == name)
		return false;
	if (at[-1] == ':')
		return !mf_starts_with(at, "<impl ");
	return mf_is_word_character(at[-1]) || strchr("})]", at[-1]);
}

static const char *fold_text(struct mf_pool *pool, const char *name)
{
	struct mf_draft draft = { 0 };
	bool follows_operator = false;
	for (const char *at = name; at && *at;) {
		if (starts_arguments(name, at) || (follows_operator && *at == '<')) {
			mf_draft_add(&draft, "<...>");
			at = skip_arguments(name, at);
			draft.has_failed |= !at;
			follows_operator = false;
			continue;
		}
		size_t length = operator_length(name, at);
		follows_operator = length;
		mf_draft_add_bytes(&draft, at, length ?: 1);
		at += length ?: 1;
	}
	return mf_draft_finish(&draft, pool);
}

// Rust's older scheme is valid C++, with its own escapes inside the names.
static bool is_rust(const char *symbol)
{
	enum { HASH_DIGITS = 16 };
	for (const char *hash = symbol; (hash = strstr(hash, "17h"));) {
		hash += strlen("17h");
		if (strspn(hash, MF_DIGITS "abcdef") == HASH_DIGITS && hash[HASH_DIGITS] == 'E')
			return true;
	}
	return false;
}

// mf_demangle refuses a Rust symbol if the hash of a crate, from Cs to an underscore, happens to look like a count of
// lifetimes, which follows a G. No hash is shown, so another letter does as well.
static const char *demangle_with_other_hashes(struct mf_pool *pool, const char *symbol)
{
	char *copy = mf_strdup(symbol);
	for (char *at = copy; at && (at = strstr(at, "Cs"));)
		for (; *at && *at != '_'; at++)
			if (*at == 'G' && strchr("FD", at[-1]))
				*at = 'H';
	const char *name = copy ? mf_demangle(pool, copy) : NULL;
	free(copy);
	return name && !mf_starts_with(name, "_R") ? name : NULL;
}

const char *mf_fold_templates(struct mf_pool *pool, const char *symbol, const char *name)
{
	if (mf_starts_with(name, "_R")) {
		const char *demangled = demangle_with_other_hashes(pool, symbol);
		return demangled ? fold_text(pool, demangled) : NULL;
	}
	if (!strpbrk(name, "<([") && !mf_starts_with(name, "_Z"))
		return NULL;
	const char *folded = mf_starts_with(symbol, "_Z") && !is_rust(symbol) ? fold_tree(pool, symbol) : NULL;
	if (!folded)
		folded = fold_text(pool, name);
	return folded && strcmp(folded, name) != 0 ? folded : NULL;
}

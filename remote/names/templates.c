// In the text of a C++ name, < and > may be brackets or operators, and libiberty gives no text at all for a symbol of
// over 1,024 characters. So a C++ symbol is folded as a tree. Rust, and names that were never mangled, go by their
// text.
#include "names/templates.h"

#include "names/draft.h"
#include "names/name.h"

#include <stdio.h>

#define HAVE_DECL_BASENAME 1 // or libiberty declares its own
#include <libiberty/demangle.h>

// libiberty's parser recurses up to once for each character. PyTorch's longest symbol has about 10,000.
#define MAX_SYMBOL_SIZE (12 * MF_KIB)
#define MAX_PENDING_PARTS 128
// A symbol refers to its own parts, so its tree can be far larger than its text.
#define MAX_SEARCHED_NODES 4096

// What is still to be written: a part of the tree, or else a text.
struct part {
	struct demangle_component *node;
	const char *text;
};

struct outline {
	struct mf_draft draft;
	struct part pending[MAX_PENDING_PARTS]; // the next one last
	size_t count;
	bool wants_lambda; // only one is named, to keep the name short
	size_t searched_nodes;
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

static bool is_qualifier(const struct demangle_component *node)
{
	switch (node->type) {
	case DEMANGLE_COMPONENT_TAGGED_NAME:
	case DEMANGLE_COMPONENT_CONST_THIS:
	case DEMANGLE_COMPONENT_VOLATILE_THIS:
	case DEMANGLE_COMPONENT_RESTRICT_THIS:
	case DEMANGLE_COMPONENT_REFERENCE_THIS:
	case DEMANGLE_COMPONENT_RVALUE_REFERENCE_THIS:
		return true;
	default:
		return false;
	}
}

// Clang calls a lambda $_0 or the like, unless other files can see it.
static bool is_lambda(const struct demangle_component *node)
{
	return node->type == DEMANGLE_COMPONENT_LAMBDA ||
	       (node->type == DEMANGLE_COMPONENT_NAME && mf_starts_with(node->u.s_name.s, "$_"));
}

// The name of the function in whose body a local name is written, however many lambdas lie between.
static struct demangle_component *outermost_function(struct demangle_component *node)
{
	while (node->type == DEMANGLE_COMPONENT_LOCAL_NAME || node->type == DEMANGLE_COMPONENT_TYPED_NAME ||
	       is_qualifier(node))
		node = node->u.s_binary.left;
	return node;
}

// The function that has the first lambda among `arguments`, or NULL. If that function is a template that was given a
// lambda in its turn, it only passes the work on, and the search goes on in its arguments.
static struct demangle_component *find_lambdas_function(struct outline *outline, struct demangle_component *arguments)
{
	struct demangle_component *function = NULL;
	struct demangle_component *pending[MAX_PENDING_PARTS] = { arguments };
	for (size_t count = 1; count && count < MAX_PENDING_PARTS && outline->searched_nodes++ < MAX_SEARCHED_NODES;) {
		struct demangle_component *node = pending[--count];
		if (!node)
			continue;
		switch (node->type) {
		case DEMANGLE_COMPONENT_LOCAL_NAME:
			if (is_lambda(node->u.s_binary.right)) {
				pending[0] = function = outermost_function(node);
				count = 1;
			}
			break;
		case DEMANGLE_COMPONENT_QUAL_NAME:
		case DEMANGLE_COMPONENT_TEMPLATE:
		case DEMANGLE_COMPONENT_TEMPLATE_ARGLIST:
			pending[count++] = node->u.s_binary.right;
			pending[count++] = node->u.s_binary.left;
			break;
		case DEMANGLE_COMPONENT_CONST:
		case DEMANGLE_COMPONENT_POINTER:
		case DEMANGLE_COMPONENT_REFERENCE:
		case DEMANGLE_COMPONENT_RVALUE_REFERENCE:
			pending[count++] = node->u.s_binary.left;
			break;
		default:
			break;
		}
	}
	return function;
}

// A lambda is mostly inlined into the template that it is given to, whose arguments then alone say what runs.
static void put_off_arguments(struct outline *outline, struct demangle_component *arguments)
{
	struct demangle_component *function = outline->wants_lambda ? find_lambdas_function(outline, arguments) : NULL;
	if (!function) {
		put_off(outline, NULL, "<...>");
		return;
	}
	outline->wants_lambda = false;
	put_off(outline, NULL, ">");
	put_off(outline, function, NULL);
	put_off(outline, NULL, "<lambda in ");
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
		put_off_arguments(outline, node->u.s_binary.right);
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
		put_off(outline, is_qualifier(node) ? node->u.s_binary.left : NULL, NULL);
	}
}

static bool ends_in_less_than(const struct mf_draft *draft)
{
	return draft->text.count && draft->text.items[draft->text.count - 1] == '<';
}

static const char *write_outline(struct mf_pool *pool, struct demangle_component *tree, bool wants_lambda)
{
	struct outline outline = { .wants_lambda = wants_lambda };
	put_off(&outline, tree, NULL);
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
	return mf_draft_finish(&outline.draft, pool);
}

static const char *fold_tree(struct mf_pool *pool, const char *symbol)
{
	if (strlen(symbol) > MAX_SYMBOL_SIZE)
		return NULL;
	void *nodes = NULL;
	struct demangle_component *tree = MF_ALLOCATING(cplus_demangle_v3_components(symbol, DMGL_NO_OPTS, &nodes));
	// The name of a lambda's function may be the only part that is not understood.
	const char *name = write_outline(pool, tree, true) ?: write_outline(pool, tree, false);
	free(nodes);
	return name;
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

const char *mf_fold_templates(struct mf_pool *pool, const char *symbol, const char *name)
{
	if (!strpbrk(name, "<([") && !mf_starts_with(name, "_Z"))
		return NULL;
	const char *folded = mf_starts_with(symbol, "_Z") && !is_rust(symbol) ? fold_tree(pool, symbol) : NULL;
	if (!folded)
		folded = fold_text(pool, name);
	return folded && strcmp(folded, name) != 0 ? folded : NULL;
}

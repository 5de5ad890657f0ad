// A function's C name is a prefix for its kind, and then its dotted name with three underscores for each dot. Where a
// library holds several modules, the dotted name starts with enough of the module's to tell them apart.
#include "names/mypyc.h"

#include "names/draft.h"

#define BODY "CPyDef_"
#define DOT "___"
#define ESCAPED_DOT "___3_" // three underscores that the author wrote
#define MAX_C_NAME 1024

struct dotted {
	char text[MAX_C_NAME];
};

// In a longer run of underscores the dot comes first, since names start with them more often than they end so.
static bool decode(const char *text, struct dotted *ret)
{
	size_t length = 0;
	while (*text && length + strlen(DOT) < MAX_C_NAME) {
		if (mf_starts_with(text, ESCAPED_DOT)) {
			memset(ret->text + length, '_', strlen(DOT));
			length += strlen(DOT);
			text += strlen(ESCAPED_DOT);
		} else if (length && mf_starts_with(text, DOT)) {
			ret->text[length++] = '.';
			text += strlen(DOT);
		} else {
			ret->text[length++] = *text++;
		}
	}
	ret->text[length] = '\0';
	return !*text && length;
}

// Cuts the last part off a dotted name, and gives it. NULL if there is only one.
static char *cut_last_part(char *dotted)
{
	char *dot = strrchr(dotted, '.');
	if (dot)
		*dot = '\0';
	return dot ? dot + 1 : NULL;
}

// Where `word` starts, if `text` ends in it as a whole, or after an underscore.
static const char *find_last_word(const char *text, const char *end, const char *word)
{
	size_t length = strlen(word);
	if (!length || length > (size_t)(end - text) || memcmp(end - length, word, length) != 0)
		return NULL;
	return end - length == text || *(end - length - 1) == '_' ? end - length : NULL;
}

// Where `function`, which is "name" or "Class.name", is at the end of `class` in the form "name" or "name_Class".
static const char *find_owner(const char *class, struct dotted function)
{
	const char *method = cut_last_part(function.text);
	const char *start = find_last_word(class, class + strlen(class), function.text);
	if (!method || !start)
		return start;
	return start > class ? find_last_word(class, start - 1, method) : NULL;
}

// A generator or an inner function becomes a class, which is named inner_method_Class. Only the module's other
// functions tell which of those underscores part the names. `module` is empty, or ends in a dot.
static const char *name_after_owner(struct mf_pool *pool, const char *module, const char *class,
				    const struct mf_name_facts *facts)
{
	struct dotted owner = { "" };
	const char *owner_start = class + strlen(class);
	MF_EACH(symbol, &facts->symbols->list) {
		struct dotted other;
		const char *text = mf_after(symbol->name, BODY);
		if (!text || (module[0] && module[0] != text[0]) || !decode(text, &other) ||
		    !mf_starts_with(other.text, module))
			continue;
		memmove(other.text, other.text + strlen(module), strlen(other.text) - strlen(module) + 1);
		const char *start = find_owner(class, other);
		if (start && start < owner_start) {
			owner = other;
			owner_start = start;
		}
	}
	bool is_lambda = mf_starts_with(class, "__mypyc_lambda__");
	if (!owner.text[0] && !is_lambda)
		return NULL;
	struct mf_draft draft = { 0 };
	mf_draft_add(&draft, module);
	mf_draft_add(&draft, owner.text);
	if (owner.text[0] && owner_start > class)
		mf_draft_add(&draft, ".");
	if (is_lambda)
		mf_draft_add(&draft, "<lambda>");
	else if (owner_start > class)
		mf_draft_add_bytes(&draft, class, (size_t)(owner_start - class - 1));
	return mf_draft_finish(&draft, pool);
}

// Zeroed unless `name` is a method of a class that mypyc made.
static struct mf_better_name name_made_method(struct mf_pool *pool, struct dotted name,
					      const struct mf_name_facts *facts)
{
	const char *method = cut_last_part(name.text);
	bool is_generator = mf_ends_with(name.text, "_gen");
	if (!method || (!is_generator && (!mf_ends_with(name.text, "_obj") || strcmp(method, "__call__") != 0)))
		return (struct mf_better_name){ 0 };
	*strrchr(name.text, '_') = '\0';
	const char *dot = strrchr(name.text, '.');
	const char *class = dot ? dot + 1 : name.text;
	struct dotted module = name;
	module.text[class - name.text] = '\0';
	const char *function = name_after_owner(pool, module.text, class, facts);
	bool resumes = function && is_generator && strcmp(method, "__mypyc_generator_helper__") != 0;
	return (struct mf_better_name){ .function = function, .wrapping = resumes ? MF_WRAPS : MF_WRAPS_NOTHING };
}

// As in CPyDunder___len__Class.
static struct mf_better_name name_slot(struct mf_pool *pool, const char *text)
{
	const char *end = mf_starts_with(text, "__") ? strstr(text + strlen("__"), "__") : NULL;
	struct dotted class;
	if (!end || !decode(end + strlen("__"), &class))
		return (struct mf_better_name){ 0 };
	return (struct mf_better_name){ .function =
						mf_pool_format(pool, "%s.%.*s__", class.text, (int)(end - text), text),
					.wrapping = MF_WRAPS };
}

// Glue adapts a method to the signature in a base class, and is named Class___method__Base_glue. Gives the length
// without that ending.
static size_t length_without_glue(const char *text)
{
	size_t length = strlen(text);
	const char *base = NULL;
	for (const char *at = text; mf_ends_with(text, "_glue") && (at = strstr(at, "__")); at += strspn(at, "_"))
		base = at;
	size_t underscores = base ? strspn(base, "_") : 0;
	bool ends_special_method = underscores == strlen("____") && strstr(text, DOT "__");
	return underscores == strlen("__") || ends_special_method ? (size_t)(base - text) + underscores - strlen("__") :
								    length;
}

struct mf_better_name mf_mypyc_name(struct mf_pool *pool, const char *function, const struct mf_name_facts *facts)
{
	const char *slot = mf_after(function, "CPyDunder_");
	if (slot)
		return name_slot(pool, slot);
	const char *wrapper = mf_after(function, "CPyPy_");
	const char *text = wrapper ?: mf_after(function, BODY);
	struct dotted name;
	if (!text || strlen(text) >= MAX_C_NAME)
		return (struct mf_better_name){ 0 };
	char encoded[MAX_C_NAME] = "";
	size_t length = length_without_glue(text);
	bool is_glue = text[length];
	if (!decode(memcpy(encoded, text, length), &name))
		return (struct mf_better_name){ 0 };
	if (mf_ends_with(name.text, "__top_level__"))
		memcpy(name.text + strlen(name.text) - strlen("__top_level__"), "<module>", sizeof "<module>");
	struct mf_better_name better = name_made_method(pool, name, facts);
	if (!better.function)
		better.function = mf_pool_string(pool, name.text);
	if (wrapper || is_glue)
		better.wrapping = MF_WRAPS;
	return better;
}

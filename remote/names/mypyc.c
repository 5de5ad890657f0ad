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

// A generator or an inner function becomes a class, which is named inner_method_Class_gen or inner_method_Class_obj.
struct made_class {
	const char *module; // empty, or ends in a dot
	const char *stem;   // without _gen or _obj
	bool is_generator;
};

// The function in whose body a made class's function is written, or which it is.
struct owner {
	struct dotted name;
	const char *start; // in the stem; NULL if there is no owner
};

// Gives the dotted name without its module, if `symbol` is a function's body in `module`.
static bool read_body(const char *symbol, const char *module, struct dotted *ret)
{
	const char *text = mf_after(symbol, BODY);
	if (!text || (module[0] && module[0] != text[0]) || !decode(text, ret) || !mf_starts_with(ret->text, module))
		return false;
	memmove(ret->text, ret->text + strlen(module), strlen(ret->text) - strlen(module) + 1);
	return true;
}

// Gives the stem, if `symbol` is the body of an inner function in `module`.
static bool read_inner_function(const char *symbol, const char *module, struct dotted *ret)
{
	static const char ending[] = "_obj.__call__";
	if (!strstr(symbol, "_obj" DOT) || !read_body(symbol, module, ret) || !mf_ends_with(ret->text, ending))
		return false;
	ret->text[strlen(ret->text) - strlen(ending)] = '\0';
	return true;
}

static bool is_inner_function(const struct made_class *class, const struct mf_name_facts *facts)
{
	struct dotted other;
	MF_EACH(symbol, &facts->symbols->list)
		if (read_inner_function(symbol->name, class->module, &other) && strcmp(other.text, class->stem) == 0)
			return true;
	return false;
}

// Deeper inside, the outer names come outermost first: c_a_b is c inside b_a, and not c_a inside some other b.
static bool may_be_deeper(const struct made_class *class, const char *last_word, const struct mf_name_facts *facts)
{
	struct dotted other;
	size_t length = strlen(last_word);
	MF_EACH(symbol, &facts->symbols->list)
		if (last_word > class->stem && read_inner_function(symbol->name, class->module, &other) &&
		    mf_starts_with(other.text, last_word) && other.text[length] == '_' &&
		    find_last_word(class->stem, last_word - 1, other.text + length + 1))
			return true;
	return false;
}

static struct owner find_owner_at(const struct made_class *class, const char *start, const struct mf_name_facts *facts)
{
	struct owner owner = { .start = start };
	MF_EACH(symbol, &facts->symbols->list)
		if (read_body(symbol->name, class->module, &owner.name) && find_owner(class->stem, owner.name) == start)
			return owner;
	return (struct owner){ 0 };
}

// A class has a function of its own name, which makes its instances.
static bool is_method_of(const struct owner *method, const struct owner *class)
{
	const char *rest = mf_after(method->name.text, class->name.text);
	return rest && *rest == '.';
}

// Only the module's other functions tell which of the stem's underscores part the names, and only if just one fits.
static struct owner find_only_owner(const struct made_class *class, const struct mf_name_facts *facts)
{
	struct owner owner = { 0 };
	struct owner other;
	MF_EACH(symbol, &facts->symbols->list) {
		other.start = read_body(symbol->name, class->module, &other.name) ?
				      find_owner(class->stem, other.name) :
				      NULL;
		if (!other.start ||
		    (owner.start && (strcmp(other.name.text, owner.name.text) == 0 || is_method_of(&owner, &other))))
			continue;
		if (owner.start && !is_method_of(&other, &owner))
			return (struct owner){ 0 };
		owner = other;
	}
	return owner.start && !may_be_deeper(class, owner.start, facts) ? owner : (struct owner){ 0 };
}

static const char *name_after_owner(struct mf_pool *pool, const struct made_class *class,
				    const struct mf_name_facts *facts)
{
	const char *lambda_number = mf_after(class->stem, "__mypyc_lambda__");
	struct owner owner = { 0 };
	if (lambda_number)
		owner = find_owner_at(class, lambda_number + strspn(lambda_number, MF_DIGITS) + strlen("_"), facts);
	else if (class->is_generator && !is_inner_function(class, facts))
		owner = find_owner_at(class, class->stem, facts);
	if (!lambda_number && !owner.start)
		owner = find_only_owner(class, facts);
	if (!lambda_number && !owner.start)
		return NULL;
	struct mf_draft draft = { 0 };
	mf_draft_add(&draft, class->module);
	mf_draft_add(&draft, owner.name.text);
	if (owner.start && owner.start > class->stem)
		mf_draft_add(&draft, ".");
	if (lambda_number)
		mf_draft_add(&draft, "<lambda>");
	else if (owner.start > class->stem)
		mf_draft_add_bytes(&draft, class->stem, (size_t)(owner.start - class->stem - 1));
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
	const char *function = name_after_owner(pool, &(struct made_class){ module.text, class, is_generator }, facts);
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

// editor.c: the public functions that choose variables, cut strings and hide secrets, in text that is already written.
#include "base/pool.h"
#include "base/vec.h"
#include "mixedframes.h"
#include "values/secret_text.h"
#include "values/secret_values.h"

struct mf_editor {
	const char *const *names;
	size_t max_string;
	bool redacts;
	struct mf_known_secrets known;
	struct mf_pool results;
	struct mf_map studied, edited; // by the address of a list; `edited` has the result
};

typedef MF_VEC(struct mf_variable) variable_list;

static const struct mf_variable no_variables;

struct mf_editor *mf_editor_create(const char *const *names, size_t max_string, bool redacts)
{
	struct mf_editor *editor = mf_malloc(sizeof *editor);
	if (editor)
		*editor = (struct mf_editor){ names, max_string, .redacts = redacts };
	return editor;
}

void mf_editor_free(struct mf_editor *editor)
{
	if (!editor)
		return;
	mf_map_free(&editor->known.edges, NULL);
	mf_map_free(&editor->studied, NULL);
	mf_map_free(&editor->edited, NULL);
	mf_pool_free(&editor->results);
	free(editor);
}

// `label` is a value's name, or the word before an argument. The caller frees `is_hidden`, which is NULL when memory
// runs out.
static struct mf_marks mark(struct mf_editor *editor, enum mf_text_kind kind, const char *label, const char *text,
			    bool learns)
{
	struct mf_marks marks = { text, mf_calloc(strlen(text) + 1, sizeof(bool)), &editor->known, learns };
	if (!marks.is_hidden || !editor->redacts)
		return marks;
	if (kind == MF_TEXT_VALUE)
		mf_mark_value(&marks, label ? label : "");
	else if (kind == MF_TEXT_ARGUMENT)
		mf_mark_argument(&marks, label ? label : "");
	else
		mf_mark_text(&marks, mf_slice_of(text), kind == MF_TEXT_SOURCE ? MF_CODE_TEXT : MF_WHOLE_TEXT);
	return marks;
}

bool mf_editor_study_text(struct mf_editor *editor, enum mf_text_kind kind, const char *label, const char *text)
{
	uint64_t failures = mf_allocation_failures();
	if (editor->redacts)
		free(mark(editor, kind, label, text, true).is_hidden);
	return failures == mf_allocation_failures();
}

bool mf_editor_study_variables(struct mf_editor *editor, const struct mf_variable *list)
{
	if (!editor->redacts || !list || mf_map_get(&editor->studied, (uintptr_t)list))
		return true;
	for (const struct mf_variable *variable = list; variable; variable = variable->next)
		if (!mf_editor_study_text(editor, MF_TEXT_VALUE, variable->name, variable->value))
			return false;
	return mf_map_put(&editor->studied, (uintptr_t)list, editor);
}

// Secrets are hidden before strings are cut, since a cut may take away what shows something to be a secret.
const char *mf_editor_text(struct mf_editor *editor, enum mf_text_kind kind, const char *label, const char *text)
{
	struct mf_marks marks = mark(editor, kind, label, text, false);
	char *edited = marks.is_hidden ? mf_marks_apply(&marks) : NULL;
	free(marks.is_hidden);
	if (edited && kind == MF_TEXT_VALUE && editor->max_string) {
		char *whole = edited;
		edited = mf_cut_strings(whole, editor->max_string);
		free(whole);
	}
	const char *result = edited ? mf_pool_string(&editor->results, edited) : NULL;
	free(edited);
	return result;
}

static bool is_plain_choice(const struct mf_editor *editor, const char *name)
{
	for (const char *const *chosen = editor->names; chosen && *chosen; chosen++)
		if (strcmp(*chosen, name) == 0)
			return !strchr(name, '.');
	return !editor->names;
}

// The value of "a.b.c" is a variable's, or a part of that of "a" or "a.b".
static bool find_dotted(const struct mf_variable *list, const char *name, struct mf_slice *ret)
{
	for (const struct mf_variable *variable = list; variable; variable = variable->next) {
		if (strcmp(variable->name, name) == 0) {
			*ret = mf_slice_of(variable->value);
			return true;
		}
	}
	for (const struct mf_variable *variable = list; variable; variable = variable->next) {
		size_t length = strlen(variable->name);
		if (mf_starts_with(name, variable->name) && name[length] == '.' &&
		    mf_find_attribute(variable->value, name + length + 1, ret))
			return true;
	}
	return false;
}

static bool add(struct mf_editor *editor, variable_list *chosen, const char *name, const char *value, bool is_argument)
{
	struct mf_variable variable = { mf_pool_string(&editor->results, name),
					value ? mf_editor_text(editor, MF_TEXT_VALUE, name, value) : NULL, is_argument,
					NULL };
	return variable.name && variable.value && mf_vec_push(chosen, variable);
}

static bool choose(struct mf_editor *editor, const struct mf_variable *list, variable_list *chosen)
{
	for (const struct mf_variable *variable = list; variable; variable = variable->next)
		if (is_plain_choice(editor, variable->name) &&
		    !add(editor, chosen, variable->name, variable->value, variable->is_argument))
			return false;
	for (const char *const *name = editor->names; name && *name; name++) {
		struct mf_slice found;
		if (!strchr(*name, '.') || !find_dotted(list, *name, &found))
			continue;
		char *value = mf_strndup(found.start, mf_slice_length(found));
		bool is_added = add(editor, chosen, *name, value, false);
		free(value);
		if (!is_added)
			return false;
	}
	return true;
}

// Gives `no_variables` for an empty list, and NULL when memory runs out.
static const struct mf_variable *link_up(struct mf_editor *editor, const variable_list *chosen)
{
	const struct mf_variable *list = &no_variables;
	for (size_t i = chosen->count; list && i-- > 0;) {
		struct mf_variable variable;
		memset(&variable, 0, sizeof variable); // the pool compares the padding too
		variable.name = chosen->items[i].name;
		variable.value = chosen->items[i].value;
		variable.is_argument = chosen->items[i].is_argument;
		variable.next = list == &no_variables ? NULL : list;
		list = mf_pool_bytes(&editor->results, &variable, sizeof variable);
	}
	return list;
}

bool mf_editor_variables(struct mf_editor *editor, const struct mf_variable *list, const struct mf_variable **ret)
{
	const struct mf_variable *edited = list ? mf_map_get(&editor->edited, (uintptr_t)list) : &no_variables;
	if (!edited) {
		variable_list chosen = { 0 };
		edited = choose(editor, list, &chosen) ? link_up(editor, &chosen) : NULL;
		mf_vec_free(&chosen);
		if (!edited || !mf_map_put(&editor->edited, (uintptr_t)list, (void *)edited))
			return false;
	}
	*ret = edited == &no_variables ? NULL : edited;
	return true;
}

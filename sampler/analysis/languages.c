#include "analysis/languages.h"

#include <fnmatch.h>
#include <string.h>

static const struct {
	const char *language, *pattern;
	enum purpose purpose;
} standard_functions[] = {
	{ "java", "java.lang.Thread.sleep*", PURPOSE_SLEEP },
	{ "java", "java.util.concurrent.TimeUnit.sleep", PURPOSE_SLEEP },
	{ "java", "java.lang.Thread.join", PURPOSE_JOIN },
	{ "java", "java.util.concurrent.*.awaitTermination", PURPOSE_JOIN },
	{ "java", "java.lang.Object.wait*", PURPOSE_GET_WORK },
	{ "java", "java.lang.ref.ReferenceQueue.remove", PURPOSE_GET_WORK },
	{ "java", "java.util.concurrent.*.take*", PURPOSE_GET_WORK },
	{ "java", "java.util.concurrent.*.poll*", PURPOSE_GET_WORK },
	{ "java", "java.util.concurrent.*.await*", PURPOSE_GET_WORK },
	{ "java", "java.util.concurrent.locks.LockSupport.park*", PURPOSE_GET_WORK },
	{ "java", "java.*", PURPOSE_OTHER },
	{ "java", "javax.*", PURPOSE_OTHER },
	{ "java", "jdk.*", PURPOSE_OTHER },
	{ "java", "sun.*", PURPOSE_OTHER },
	{ "java", "com.sun.*", PURPOSE_OTHER },
};

// The first entry that matches; the count of entries if none does.
static size_t look_up(const struct function *function)
{
	size_t index = 0;
	while (index < COUNT(standard_functions) &&
	       (strcmp(standard_functions[index].language, function->language) != 0 ||
		fnmatch(standard_functions[index].pattern, function->name, 0) != 0))
		index++;
	return index;
}

bool language_is_standard(const struct function *function)
{
	return look_up(function) < COUNT(standard_functions);
}

enum purpose language_purpose(const struct function *function)
{
	size_t index = look_up(function);
	return index < COUNT(standard_functions) ? standard_functions[index].purpose : PURPOSE_OTHER;
}

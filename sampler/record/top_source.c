#include "record/top_source.h"

#include "record/naming.h"
#include "record/outputs.h"

static struct profile *take_news(void *arg)
{
	struct recording *recording = arg;
	struct profile *whole = naming_take_unshown(recording);
	struct shape shape = outputs_shape(recording->options, DETAIL_PYTHON_LINES | DETAIL_NATIVE_LINES);
	struct profile *shaped = profile_reshape(whole, &shape);
	profile_destroy(whole);
	return shaped;
}

struct top_source top_source_of(struct recording *recording)
{
	return (struct top_source){ .arg = recording, .take_news = take_news };
}

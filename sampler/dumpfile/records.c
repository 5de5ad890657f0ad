#include "dumpfile/records.h"

#include "dumpfile/lines.h"
#include "dumpfile/losses.h"
#include "dumpfile/pieces.h"
#include "dumpfile/tags.h"
#include "dumpfile/tangle.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#define MIXED "may hold parts of another dump"
#define MAX_OPEN_TASKS 65536
#define MAX_HELD_SIZE (64 << 20)

// Tagged output that is in the middle of an object.
struct task {
	const char *name;
	struct objects objects;
	struct reading *reading;
};

struct reading {
	bool (*take)(void *arg, const struct record *record);
	void *arg;
	size_t line;
	char *error;
	struct losses losses;
	struct object_sink sink;

	struct objects untagged;
	void *tasks; // a tree, by name
	size_t task_count, open_size;
	bool is_joining_hydra; // the text at hand goes on with a line that MPICH seems to have cut
	struct pieces pieces;

	// Whole dumps wait here for as long as they may turn out to be mixtures.
	struct tangle tangle;
	size_t false_ends; // in the current line
	bool is_holding;
	LIST(struct object) held;
	size_t held_size;
};

static void give(void *arg, const struct object *dump)
{
	struct reading *reading = arg;
	struct record record = { dump->text, dump->size, reading->losses.file, dump->line, dump->host };
	if (dump->fault || !reading->take(reading->arg, &record))
		losses_report(&reading->losses, dump, dump->fault ? dump->fault : "is garbled");
}

static void release_held(struct reading *reading, const char *fault)
{
	EACH(dump, &reading->held) {
		dump->fault = fault;
		give(reading, dump);
		free(dump->text);
		free(dump->host);
	}
	reading->held.count = reading->held_size = 0;
}

static void hold(struct reading *reading, const struct object *dump)
{
	if (reading->held_size > MAX_HELD_SIZE)
		release_held(reading, NULL);
	struct object copy = { alloc_clone(dump->text, dump->size + 1), dump->size, dump->line, alloc_copy(dump->host),
			       NULL };
	list_push(&reading->held, copy);
	reading->held_size += sizeof copy + copy.size;
}

static bool has_key(const struct object *object, const char *key)
{
	return memmem(object->text, object->size, key, strlen(key));
}

// A job's own JSON may have a "schema" too, and `jq -S` moves that key.
static bool is_dump(const struct object *object)
{
	if (!object_starts_with(object, OBJECT_DUMP_KEY))
		return !object->fault && has_key(object, "\"threads\":") && has_key(object, "\"runtimes\":");
	return object->fault || has_key(object, "\"pid\"") || has_key(object, "\"threads\"");
}

// 0.1.0, whose dumps have no time, did not keep a value's "[3] " away from the places where MPICH cuts.
static bool may_have_false_cut(const struct reading *reading, const struct object *dump)
{
	return reading->is_joining_hydra && !dump->fault && !has_key(dump, "\"time\": \"2") &&
	       tag_occurs_like_hydra(dump->text);
}

// A spoiled piece is no loss yet, since there are spare ones.
static void sort_object(void *arg, const struct object *object)
{
	struct reading *reading = arg;
	reading->false_ends += object->fault ? 0 : tangle_count_false_ends(object->text);
	struct piece piece;
	if (object_starts_with(object, OBJECT_PIECE_KEY)) {
		if (piece_parse(object->text, &piece) && !pieces_add(&reading->pieces, &piece, object->line) &&
		    !reading->error)
			reading->error = alloc_format("its unfinished dumps take more than %d MiB", RECORDS_MAX_MIB);
	} else if (is_dump(object)) {
		if (may_have_false_cut(reading, object))
			losses_report(&reading->losses, object, MIXED);
		else if (reading->is_holding && !object->fault)
			hold(reading, object);
		else
			give(reading, object);
	}
}

static int compare_tasks(const void *a, const void *b)
{
	return strcmp(((const struct task *)a)->name, ((const struct task *)b)->name);
}

static struct task *find_task(struct reading *reading, const char *name)
{
	struct task **found = tfind(&(struct task){ .name = name }, &reading->tasks, compare_tasks);
	return found ? *found : NULL;
}

static void finish_task(void *item)
{
	struct task *task = item;
	objects_finish(&task->objects, &task->reading->sink);
	free((char *)task->name);
	free(task);
}

static bool line_goes_on(const struct objects *objects, const struct tag *tag, size_t size)
{
	// Under `srun -u` the cuts can be anywhere. Only a piece would show a wrong join, by its checksum.
	return tag->kind == TAG_SLURM && objects->open.size &&
	       (size == TAGS_SLURM_LINE_SIZE ||
		(size < TAGS_SLURM_LINE_SIZE && objects->open.size < TAGS_SLURM_LINE_SIZE &&
		 object_starts_with(&objects->open, OBJECT_PIECE_KEY)));
}

static void add_text(struct reading *reading, struct objects *objects, const struct tag *tag, const char *text,
		     size_t size, bool ends_line)
{
	objects_add(objects, text, size, reading->line, *tag->host ? tag->host : NULL, &reading->sink);
	if (ends_line && !line_goes_on(objects, tag, size))
		objects_end_line(objects, reading->line, &reading->sink);
}

static void add_tagged_text(struct reading *reading, const struct tag *tag, const char *text, size_t size,
			    bool ends_line)
{
	struct task *task = find_task(reading, tag->task);
	reading->is_joining_hydra = task && tag->kind == TAG_HYDRA;
	if (!task) {
		task = alloc_clone(&(struct task){ alloc_copy(tag->task), .reading = reading }, sizeof *task);
		ALLOC_RETRY(tsearch(task, &reading->tasks, compare_tasks));
		reading->task_count++;
	}
	reading->open_size -= task->objects.capacity;
	add_text(reading, &task->objects, tag, text, size, ends_line);
	reading->is_joining_hydra = false;
	if (task->objects.open.size) {
		reading->open_size += task->objects.capacity;
	} else {
		tdelete(task, &reading->tasks, compare_tasks);
		reading->task_count--;
		finish_task(task);
	}
	// A buffer can be twice as large as its text.
	if (!reading->error && (reading->task_count > MAX_OPEN_TASKS || reading->open_size > 2 * RECORDS_MAX_SIZE))
		reading->error = alloc_format("its unfinished dumps take more than %d MiB, or number more than %d",
					      RECORDS_MAX_MIB, MAX_OPEN_TASKS);
}

static const char *find_next_tag(struct reading *reading, const struct tag *tag, const char *text, const char *end)
{
	if (tag->kind != TAG_HYDRA)
		return tag->kind == TAG_OPEN_MPI ? tag_find_open_mpi(text, end) : end;
	struct task *task = find_task(reading, tag->task);
	const char *start = task ? text : memchr(text, '{', (size_t)(end - text));
	return start ? tag_find_hydra(start, end, task ? task->objects.open.size : 0) : end;
}

static void add_parts(struct reading *reading, struct tag *tag, const char *text, const char *end)
{
	for (const char *next; !reading->error; tag_parse(text = next, tag)) {
		text += tag->size;
		next = find_next_tag(reading, tag, text, end);
		if (*tag->task)
			add_tagged_text(reading, tag, text, (size_t)(next - text), next == end);
		else
			add_text(reading, &reading->untagged, tag, text, (size_t)(next - text), next == end);
		if (next == end)
			return;
	}
}

static bool add_line(void *arg, const char *text, size_t size)
{
	struct reading *reading = arg;
	reading->line++;
	reading->false_ends = 0;
	struct tag tag;
	tag_parse(text, &tag);
	// Open MPI 5 puts a space after its tag. It tags only the starts of lines, which may go on with another's text.
	if (tag.kind == TAG_OPEN_MPI && text[tag.size] == ' ' && !find_task(reading, tag.task)) {
		tag.task[0] = '\0';
		tag.kind = tag_find_open_mpi(text + tag.size, text + size) < text + size ? TAG_OPEN_MPI : TAG_NONE;
	}
	bool is_joined_by_tags = *tag.task && tag.kind != TAG_HOST;
	struct tangle_ends ends = { 0 };
	if (!is_joined_by_tags)
		ends = tangle_add_line(&reading->tangle, text + tag.size, size - tag.size);
	reading->is_holding = ends.ends_interrupted || reading->tangle.interrupted_count;
	if (!reading->is_holding)
		release_held(reading, NULL);
	add_parts(reading, &tag, text, text + size);
	if (ends.ends_interrupted) {
		release_held(reading, MIXED);
		reading->losses.is_mixed = true;
	}
	for (size_t i = reading->false_ends; i < ends.lone_count; i++)
		losses_report_lone_end(&reading->losses, reading->line, *tag.host ? tag.host : NULL);
	return !reading->error;
}

bool records_read(const char *path, bool (*take)(void *arg, const struct record *record), void *arg)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct reading reading = { take, arg, .losses.file = is_stdin ? "standard input" : path,
				   .sink = { sort_object, &reading }, .pieces.sink = { give, &reading } };
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	char *error = fd < 0 ? alloc_copy(strerror(errno)) : lines_read(fd, add_line, &reading);
	release_held(&reading, NULL);
	objects_finish(&reading.untagged, &reading.sink);
	tdestroy(reading.tasks, finish_task);
	pieces_finish(&reading.pieces);
	losses_finish(&reading.losses);
	bool is_read = !error && !reading.error;
	if (!is_read)
		cli_say("cannot read %s%s: %s", reading.line ? "all of " : "", reading.losses.file,
			error ? error : reading.error);
	free(error);
	free(reading.error);
	list_free(&reading.held);
	return is_read;
}

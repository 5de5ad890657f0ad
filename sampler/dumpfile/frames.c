// frames.c: the frames of a saved stack, and their variables. Equal frames get one site, and equal variables one list.
#include "dump/json_words.h"
#include "dumpfile/decoder.h"

#include <json-c/linkhash.h>
#include <string.h>

// Both are well above what the library gives.
#define MAX_ARGUMENTS 1024
#define MAX_FRAMES_OF_SITE 256

struct listed_frame {
	struct saved_frame saved;
	const struct mf_variable *locals;
};

struct local {
	const char *name, *value;
};

static const struct mf_variable *add_variable(struct decoder *decoder, struct local local, bool is_argument,
					      const struct mf_variable *next)
{
	struct mf_variable variable;
	memset(&variable, 0, sizeof variable);
	variable.name = pool_string(&decoder->pool, local.name);
	variable.value = pool_string(&decoder->pool, local.value);
	variable.is_argument = is_argument;
	variable.next = next;
	return pool_add(&decoder->pool, &variable, sizeof variable)->copy;
}

static struct local read_local(struct decoder *decoder, struct json_object *locals, const char *name)
{
	return (struct local){ name, json_string(decoder->json, json_need(decoder->json, locals, name)) };
}

// Arguments are put first here too, since a tool such as jq may have sorted the names.
static const struct mf_variable *decode_locals(struct decoder *decoder, struct json_object *frame, enum mf_want want)
{
	struct json_object *locals = json_members(decoder->json, json_get(frame, "locals"));
	struct json_object *arguments = get_list(decoder, frame, "arguments");
	if (json_count(arguments) > MAX_ARGUMENTS)
		json_fail(decoder->json, arguments, "has more than %d names", MAX_ARGUMENTS);
	if (!locals || decoder->json->error)
		return NULL;
	decoder->found |= MF_WANT_LOCALS;
	LIST(struct local) ordered = { 0 };
	JSON_EACH(argument, arguments)
	{
		const char *name = json_string(decoder->json, argument);
		struct json_object *member = name ? json_object_object_get(locals, name) : NULL;
		if (member && !json_was_read(member))
			list_push(&ordered, read_local(decoder, locals, name));
		else
			json_fail(decoder->json, argument, "is not among the frame's locals");
	}
	struct json_object_iter member;
	json_object_object_foreachC(locals, member)
	{
		if (!json_was_read(member.val))
			list_push(&ordered, read_local(decoder, locals, member.key));
	}
	const struct mf_variable *list = NULL;
	for (size_t i = decoder->kept & want ? ordered.count : 0; i--;)
		list = add_variable(decoder, ordered.items[i], i < json_count(arguments), list);
	list_free(&ordered);
	return list;
}

static void decode_readable(struct decoder *decoder, struct json_object *object, struct saved_frame *ret)
{
	struct json_object *readable = json_get(object, "readable");
	const char *function = need_string(decoder, readable, "function");
	const char *file = get_string(decoder, readable, "file");
	int line = json_int(decoder->json, json_get(readable, "line"));
	const char *source = get_string(decoder, readable, "source");
	bool is_folded = get_flag(decoder, object, "folded");
	if (!(decoder->dump->options->shared.flags & MF_READABLE_NAMES))
		return;
	ret->frame.readable.function = function;
	ret->frame.readable.file = file;
	ret->frame.readable.line = line;
	ret->readable_source = source;
	ret->is_folded = is_folded;
}

// Sets the fields one by one, so that the padding between them stays zero for the pool.
static void decode_frame(struct decoder *decoder, struct json_object *object, struct saved_frame *ret)
{
	struct json *json = decoder->json;
	struct mf_frame *frame = &ret->frame;
	memset(ret, 0, sizeof *ret);
	frame->kind = json_choice(json, json_need(json, object, "kind"), view_frame_kinds, COUNT(view_frame_kinds));
	frame->language = frame->kind == MF_FRAME_JIT ? get_string(decoder, object, "language") : NULL;
	frame->function = get_string(decoder, object, "function");
	frame->file = get_string(decoder, object, "file");
	frame->line = json_int(json, json_get(object, "line"));
	frame->module = get_string(decoder, object, "module");
	frame->build_id = get_string(decoder, object, "build_id");
	frame->pc = get_address(decoder, object, "pc");
	frame->module_offset = get_address(decoder, object, "module_offset");
	frame->function_offset = get_address(decoder, object, "function_offset");
	frame->reason = (frame->kind == MF_FRAME_GAP ? need_string : get_string)(decoder, object, "reason");
	for (size_t i = 0; i < COUNT(view_frame_flags); i++)
		if (get_flag(decoder, object, view_frame_flags[i].key))
			frame->flags |= view_frame_flags[i].flag;
	if (frame->module && strcmp(frame->module, "[kernel]") == 0)
		frame->flags |= MF_FRAME_KERNEL;
	ret->source = get_string(decoder, object, "source");
	decode_readable(decoder, object, ret);
}

static void add_line(struct saved_parts *parts, const char *file, int line, const char *text)
{
	if (file && text)
		list_push(&parts->lines, ((struct saved_line){ file, line, text }));
}

static mf_site add_site(struct decoder *decoder, const struct saved_frame *saved)
{
	struct saved_parts *parts = decoder->dump->saved;
	struct pool_entry *entry = pool_add(&decoder->pool, saved, sizeof *saved);
	if (!entry->number) {
		list_push(&parts->sites, entry->copy);
		entry->number = (uint32_t)parts->sites.count;
		add_line(parts, saved->frame.file, saved->frame.line, saved->source);
		add_line(parts, saved->frame.readable.file, saved->frame.readable.line, saved->readable_source);
	}
	return entry->number - 1;
}

// A Python frame that a JIT has inlined is a site by itself. So is a native one whose caller --hide left out.
static bool is_inlined_into(const struct mf_frame *inner, const struct mf_frame *outer)
{
	return inner->flags & MF_FRAME_INLINED && inner->kind != MF_FRAME_PYTHON && inner->kind == outer->kind &&
	       inner->pc == outer->pc && inner->module == outer->module;
}

// Makes a site of the first frame and of those that it is inlined into. Gives the count of those frames.
static size_t take_site(struct decoder *decoder, struct listed_frame *frames, size_t count, mf_site *ret)
{
	size_t taken = 1;
	while (taken < MIN(count, MAX_FRAMES_OF_SITE) &&
	       is_inlined_into(&frames[taken - 1].saved.frame, &frames[taken].saved.frame))
		taken++;
	for (size_t i = taken - 1; i > 0; i--) {
		// An outer frame is folded while an inner one is shown only if it is a wrapper.
		if (frames[i].saved.is_folded)
			frames[i].saved.frame.flags |= MF_FRAME_WRAPPER;
		frames[i - 1].saved.frame.inlined_into = dump_frame(decoder->dump, add_site(decoder, &frames[i].saved));
	}
	*ret = add_site(decoder, &frames[0].saved);
	return taken;
}

// A gap stays with --python-only, since the dump does not say which kind of frames it stands for.
static bool is_kept(const struct options *options, const struct mf_frame *frame)
{
	return !(options->shared.flags & MF_PYTHON_ONLY) || frame->kind == MF_FRAME_PYTHON ||
	       frame->kind == MF_FRAME_GAP;
}

struct decoded_stack decode_stack(struct decoder *decoder, struct json_object *owner, enum mf_want want)
{
	struct decoded_stack stack = { 0 };
	struct json_object *list = json_list(decoder->json, json_need(decoder->json, owner, "frames"));
	LIST(struct listed_frame) frames = { 0 };
	JSON_EACH(object, list)
	{
		struct listed_frame next;
		decode_frame(decoder, object, &next.saved);
		next.locals = decode_locals(decoder, object, want);
		if (decoder->json->error)
			break;
		if (next.saved.frame.kind == MF_FRAME_GAP && !stack.gap_reason)
			stack.gap_reason = next.saved.frame.reason;
		if (!is_kept(decoder->dump->options, &next.saved.frame))
			continue;
		// Assignment need not copy the padding.
		frames.items = list_make_room(frames.items, frames.count, &frames.capacity, sizeof next);
		memcpy(&frames.items[frames.count++], &next, sizeof next);
	}
	mf_site *sites = decoder_allocate(decoder, frames.count, sizeof *sites);
	const struct mf_variable **locals =
		decoder->kept & want ? decoder_allocate(decoder, frames.count, sizeof(void *)) : NULL;
	for (size_t at = 0; at < frames.count; stack.depth++) {
		if (locals)
			locals[stack.depth] = frames.items[at].locals;
		at += take_site(decoder, frames.items + at, frames.count - at, &sites[stack.depth]);
	}
	list_free(&frames);
	stack.sites = sites;
	stack.locals = locals;
	return stack;
}

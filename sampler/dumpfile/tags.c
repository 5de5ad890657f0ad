#include "dumpfile/tags.h"

#include "common/text.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define DIGITS "0123456789"
#define HOST_CHARACTERS DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz._-"
// In a shape, 9 stands for a digit or a space, and A for a letter.
#define TIME_SHAPE "AAA AAA 99 99:99:99 9999"
#define TIME_SIZE (sizeof TIME_SHAPE - 1)
#define CHANNEL_SHAPE "<stdAAA>:"

// The skip_ functions give the place after what they skip, or NULL if something else is there. NULL gives NULL.

static const char *skip_some(const char *at, const char *characters)
{
	size_t count = 0;
	while (at && count < TAG_NAME_SIZE && at[count] && strchr(characters, at[count]))
		count++;
	return count && count < TAG_NAME_SIZE ? at + count : NULL;
}

static const char *skip_shape(const char *at, const char *shape)
{
	for (; at && *shape; at++, shape++) {
		int byte = (unsigned char)*at;
		if (!(*shape == '9' ? isdigit(byte) || byte == ' ' : *shape == 'A' ? isalpha(byte) : byte == *shape))
			return NULL;
	}
	return at;
}

static const char *either(const char *first, const char *second)
{
	return first ? first : second;
}

static void set_name(char *name, const char *start, const char *end)
{
	size_t size = MIN((size_t)(end - start), TAG_NAME_SIZE - 1);
	memcpy(name, start, size);
	name[size] = '\0';
}

// Version 4 writes TIME[1,3]<stdout>: and version 5 [TIME]<stdout>: [1,3][HOST:PID]<stdout>: , each with parts left
// out.
static const char *parse_open_mpi(const char *text, struct tag *ret)
{
	const char *task = either(skip_shape(text, "[" TIME_SHAPE "]" CHANNEL_SHAPE " "), text);
	task = either(skip_shape(task, TIME_SHAPE), task);
	const char *rank = text_after(skip_some(text_after(task, "["), DIGITS), ",");
	const char *at = either(text_after(skip_some(rank, DIGITS), "]"), task);
	const char *host = text_after(at, "[");
	const char *host_end = skip_some(host, HOST_CHARACTERS);
	const char *channel = either(text_after(skip_some(text_after(host_end, ":"), DIGITS), "]"), at);
	const char *end = channel == text ? NULL : skip_shape(channel, CHANNEL_SHAPE);
	if (end && at != task)
		set_name(ret->task, task, end);
	if (end && channel != at)
		set_name(ret->host, host, host_end);
	return end;
}

static const char *skip_hydra(const char *text)
{
	return text_after(skip_some(text_after(text, "["), DIGITS), "] ");
}

static const char *parse_host(const char *text, struct tag *ret)
{
	const char *pod = text_after(text, "[pod/");
	const char *host_end = skip_some(either(pod, text), HOST_CHARACTERS);
	const char *end = pod ? text_after(skip_some(text_after(host_end, "/"), HOST_CHARACTERS), "] ") :
				text_after(host_end, ": ");
	if (end)
		set_name(ret->host, either(pod, text), host_end);
	return end;
}

void tag_parse(const char *text, struct tag *ret)
{
	const char *end;
	ret->task[0] = ret->host[0] = '\0';
	if ((end = parse_open_mpi(text, ret)))
		ret->kind = TAG_OPEN_MPI;
	else if ((end = skip_hydra(text)))
		ret->kind = TAG_HYDRA;
	else if ((end = text_after(skip_some(either(skip_some(text, " "), text), DIGITS), ": ")))
		ret->kind = TAG_SLURM;
	else
		ret->kind = (end = parse_host(text, ret)) ? TAG_HOST : TAG_NONE;
	ret->size = end ? (size_t)(end - text) : 0;
	if (end && ret->kind != TAG_OPEN_MPI)
		set_name(ret->task, text, end);
}

const char *tag_find_open_mpi(const char *text, const char *end)
{
	for (const char *channel = text; (channel = memchr(channel, '<', (size_t)(end - channel))); channel++) {
		if (!skip_shape(channel, CHANNEL_SHAPE))
			continue;
		const char *start = channel;
		size_t reach = MIN((size_t)(channel - text), TAG_NAME_SIZE);
		if (start > text && start[-1] == ']' && !(start = memrchr(channel - reach, '[', reach)))
			continue;
		if ((size_t)(start - text) >= TIME_SIZE && skip_shape(start - TIME_SIZE, TIME_SHAPE))
			start -= TIME_SIZE;
		struct tag tag;
		if (parse_open_mpi(start, &tag) == channel + strlen(CHANNEL_SHAPE))
			return start;
	}
	return end;
}

// "[3] " is common in source lines and values too, so it is a tag only where a block ends.
const char *tag_find_hydra(const char *text, const char *end, size_t done)
{
	for (size_t at = TAGS_BLOCK_SIZE - done % TAGS_BLOCK_SIZE; at < (size_t)(end - text); at += TAGS_BLOCK_SIZE)
		if (skip_hydra(text + at))
			return text + at;
	return end;
}

bool tag_occurs_like_hydra(const char *text)
{
	while ((text = strchr(text, '[')) && !skip_hydra(text))
		text++;
	return text;
}

void tags_copy_defused(FILE *stream, const char *text)
{
	for (size_t written = 0; *text;) {
		size_t room = TAGS_BLOCK_SIZE - written % TAGS_BLOCK_SIZE;
		if (skip_shape(text, CHANNEL_SHAPE) || (room == TAGS_BLOCK_SIZE && skip_hydra(text))) {
			written += (size_t)fprintf(stream, "\\u%04x", *text++);
			continue;
		}
		size_t size = strnlen(text, room);
		const char *channel = memchr(text + 1, '<', size - 1);
		size = channel ? (size_t)(channel - text) : size;
		fwrite(text, 1, size, stream);
		written += size;
		text += size;
	}
}

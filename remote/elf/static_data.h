// static_data.h: a file's variables as its compiler initialised them. Addresses are the file's own, also in the data.
#pragma once

#include "base/span.h"
#include "base/util.h"
#include "elf/image.h"

// The value of a pointer to something in another file.
#define MF_IMPORTED UINT64_MAX

// A zeroed struct is empty.
struct mf_static_data {
	struct mf_span span; // of the sections that can hold pointers
	uint64_t *words;
	struct mf_span code, constants;
};

// Only from an image on disk. False if there is no such data, or too much.
bool mf_static_data_load(struct mf_static_data *data, const struct mf_image *image);
void mf_static_data_free(struct mf_static_data *data);

// NULL unless the data has `count` words at `address`.
static inline const uint64_t *mf_static_words(const struct mf_static_data *data, uint64_t address, size_t count)
{
	if (address % MF_WORD || !mf_span_holds(data->span, address) || (data->span.end - address) / MF_WORD < count)
		return NULL;
	return data->words + (address - data->span.start) / MF_WORD;
}

// Reads constants or code from an image on disk. Gives how many bytes there were, up to the end of their segment.
size_t mf_image_read(const struct mf_image *image, uint64_t address, void *buffer, size_t size);
// Whether the file needs a symbol from another file whose name matches one of the patterns.
bool mf_image_imports(const struct mf_image *image, const char *const *patterns);

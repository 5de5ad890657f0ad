// palette.h: how the flame graphs show each category of frame.
#pragma once

#include "profile/frames.h"

struct swatch {
	const char *title;   // NULL if it depends on the language
	int hue, saturation; // in degrees and per cent
};

static const struct swatch palette[CATEGORIES] = {
	[CATEGORY_PYTHON] = { "Python", 210, 70 },
	[CATEGORY_INTERPRETER] = { "Interpreter", 265, 45 },
	[CATEGORY_NATIVE] = { "Native library", 28, 90 },
	[CATEGORY_JIT] = { "JIT code", 140, 50 },
	[CATEGORY_SYSTEM] = { "C library", 52, 70 },
	[CATEGORY_GAP] = { "Gap", 355, 75 },
	[CATEGORY_ROOT] = { "Process or thread", 220, 6 },
	[CATEGORY_LANGUAGE] = { NULL, 178, 60 },
	[CATEGORY_MACHINE] = { NULL, 85, 40 },
};

// To be freed, and not escaped. Empty for a category that a profile without a `language` cannot have.
static inline char *palette_title(enum category category, const char *language)
{
	if (palette[category].title)
		return alloc_copy(palette[category].title);
	return language ? category_title(category, language) : alloc_copy("");
}

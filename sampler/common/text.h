// text.h: writes bytes from a target so that they stay text, whatever they hold.
#pragma once

#include <stdio.h>

// Control characters and bytes that are not UTF-8 become \xNN. Gives the width on a terminal; with a
// NULL stream it only measures.
int text_print(FILE *stream, const char *text);
// A JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD.
void text_print_json(FILE *stream, const char *text);

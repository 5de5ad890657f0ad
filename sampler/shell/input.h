// input.h: lines from the user: through readline on a terminal, if we were built with it.
#pragma once

// The candidates for the word after `before`, one for each index; NULL after the last. To be freed.
typedef char *input_completer(const char *before, unsigned index);

// To be freed; NULL at the end of the input. Ctrl-C gives an empty line.
char *input_read(const char *prompt, input_completer *complete);

// input.h: lines from the user: through readline on a terminal, if the build has readline.
#pragma once

// Gives candidate number `index` for the word after `before`, to be freed; NULL after the last candidate.
typedef char *input_completer(const char *before, unsigned index);

// Gives a line to be freed, or NULL at the end of the input. Ctrl-C gives an empty line.
char *input_read(const char *prompt, input_completer *complete);

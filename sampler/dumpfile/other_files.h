// other_files.h: tells what a file without dumps seems to be, if it is of a kind that is easily mistaken for one.
// Both functions give words for a message, with what to do instead. They look only at the start of a regular file.
#pragma once

// NULL unless the first bytes prove that the file is of another kind. A core is large, and its memory may hold any
// text.
const char *other_files_rule_out(const char *path);
// For a file in which no dump was found.
const char *other_files_describe(const char *path);

// other_files.h: tells what a file without dumps seems to be, if it is of a kind that is easily mistaken for one.
#pragma once

// Words for a message, with what to do instead. "-" is the standard input. A pipe cannot be looked at again.
const char *other_files_describe(const char *path);

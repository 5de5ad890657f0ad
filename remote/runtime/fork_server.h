// fork_server.h: the process that starts multiprocessing's children, by default from Python 3.14. It is their parent,
// and tells of a child's end through a pipe, on which `Process.join` waits.
#pragma once

#include <stdbool.h>

// For the source files of a thread's two innermost Python frames. The server's children have its frames further out.
bool mf_is_idle_fork_server(const char *file, const char *callers_file);

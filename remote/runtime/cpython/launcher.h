// launcher.h: the file names of CPython's own program.
#pragma once

// For a list of patterns that is given to mf_matches_any.
#define MF_CPYTHON_LAUNCHERS "python", "python[23]*", "platform-python*"

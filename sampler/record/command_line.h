// command_line.h: reads poorman-sample's command line.
#pragma once

#include "record/options.h"

// Ends the program on bad usage.
struct options command_line_parse(int argc, char **argv);

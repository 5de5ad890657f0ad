// capture.h: the option --capture, and the copier that it leads to.
#pragma once

#include "common/cli.h"

enum capture_choice { CAPTURE_AUTO, CAPTURE_KERNEL, CAPTURE_PTRACE };

// These two end the program on bad usage.
enum capture_choice capture_parse(const char *text);
// What the choice comes to beside these mf_flag bits.
enum capture_choice capture_fit_to_flags(enum capture_choice choice, unsigned flags);

// Gives NULL for ptrace. False, after a message, if the kernel's copy was demanded and cannot be had.
bool capture_open(enum capture_choice choice, double clock_rate, struct mf_copier **ret);

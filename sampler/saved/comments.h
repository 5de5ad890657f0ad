// comments.h: recovers a profile's heading from the comments that we put in a pprof file.
#pragma once

#include "saved/reading.h"

// Takes from the comment the mode, rate and troubles, or a warning, or the first process, which goes to `named` unless
// that has a pid already. The profile has the rate that the file's period gives. Other comments are ignored.
void comment_read(struct reading *reading, const char *comment, struct process_info *named);

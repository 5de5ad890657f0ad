// aarch64.h: the numbers of the system calls that came between Linux 3.10 and 5.1.
#pragma once

#include <sys/syscall.h>

#ifndef SYS_getrandom
#define SYS_getrandom 278
#endif
#ifndef SYS_copy_file_range
#define SYS_copy_file_range 285
#endif
#ifndef SYS_preadv2
#define SYS_preadv2 286
#endif
#ifndef SYS_pwritev2
#define SYS_pwritev2 287
#endif
#ifndef SYS_statx
#define SYS_statx 291
#endif
#ifndef SYS_io_pgetevents
#define SYS_io_pgetevents 292
#endif

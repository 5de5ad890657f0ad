// x86_64.h: the numbers of the system calls that came between Linux 3.10 and 5.1.
#pragma once

#include <sys/syscall.h>

#ifndef SYS_getrandom
#define SYS_getrandom 318
#endif
#ifndef SYS_copy_file_range
#define SYS_copy_file_range 326
#endif
#ifndef SYS_preadv2
#define SYS_preadv2 327
#endif
#ifndef SYS_pwritev2
#define SYS_pwritev2 328
#endif
#ifndef SYS_statx
#define SYS_statx 332
#endif
#ifndef SYS_io_pgetevents
#define SYS_io_pgetevents 333
#endif

AC_PREREQ([2.69])
AC_INIT([mixedframes], [0.1.0])
AC_CONFIG_SRCDIR([remote/mixedframes.h])

AC_PROG_CC
AC_CHECK_TOOL([AR], [ar], [ar])
dnl The distribution's own Python comes first: it is the one that has the distribution's pytest.
AC_ARG_VAR([PYTHON], [Python 3 for the demo, the tests and the benchmark])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])

AC_MSG_CHECKING([for the CPU])
dnl Each has a folder, named as compilers name it.
CPUS=`cd "$srcdir/remote/arch" && echo */ | tr -d /`
CPU=unsupported
for cpu in $CPUS; do
	AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !defined __linux__ || !defined __${cpu}__ || !defined __LP64__ || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error another
#endif
]])], [CPU=$cpu])
done
AC_MSG_RESULT([$CPU])
AS_IF([test $CPU = unsupported],
	[AC_MSG_ERROR([mixedframes runs only on 64-bit little-endian Linux, on one of these CPUs: $CPUS])])
AC_SUBST([CPU])
AC_SUBST([CPUS])

dnl Where it finds no cross compiler, AC_PROG_CC falls back on this machine's own.
AS_CASE([$host_alias], [""|$CPU|$CPU-*], [],
	[AC_MSG_ERROR([--host is $host_alias, but $CC compiles for $CPU; install $host_alias-gcc, or name a compiler in CC])])

AC_MSG_CHECKING([for C11 with GNU extensions])
saved_cflags=$CFLAGS
CFLAGS="-std=gnu11 $CFLAGS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <stdatomic.h>]],
	[[static _Thread_local atomic_int count; __auto_type sum = 1; return __builtin_add_overflow(sum, count + 1, &sum);]])],
	[AC_MSG_RESULT([yes])],
	[AC_MSG_RESULT([no]); AC_MSG_ERROR([$CC is too old: mixedframes needs gcc 5 or clang 3.8, or a later one])])

dnl gcc 10 raises them over flags, musl over ioctl, and old kernel headers over netlink.
AC_MSG_CHECKING([whether -Wconversion is free of false alarms])
CFLAGS="$saved_cflags -Wconversion -Werror"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <linux/rtnetlink.h>
unsigned flags(int a, int b) { return (a ? 1 : 0) | (b ? 2 : 0); }
int tell(unsigned long request, struct rtattr *attribute) { return ioctl(0, request, RTA_DATA(attribute)); }
]])],
	[AC_MSG_RESULT([yes]); PROBED_WARNINGS=-Wconversion], [AC_MSG_RESULT([no])])

dnl gcc 10 forgets that an initializer has designators once it has met a compound literal in it.
AC_MSG_CHECKING([whether -Wmissing-field-initializers is free of false alarms])
CFLAGS="$saved_cflags -Wmissing-field-initializers -Werror"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[struct list { int *items, count; } list = { .items = (int[]){ 1, 2 } };]])],
	[AC_MSG_RESULT([yes])],
	[AC_MSG_RESULT([no]); PROBED_WARNINGS="$PROBED_WARNINGS -Wno-missing-field-initializers"])
AC_SUBST([PROBED_WARNINGS])
CFLAGS=$saved_cflags

AC_MSG_CHECKING([for a C library that is recent enough])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <features.h>
#if defined __GLIBC__ && __GLIBC__ == 2 && __GLIBC_MINOR__ < 17
#error too old
#endif
]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); AC_MSG_ERROR([mixedframes needs glibc 2.17 or later, or musl])])

dnl MF_MAY_LACK(name, header). compat/compat.h supplies what is lacking.
AC_DEFUN([MF_MAY_LACK], [
	AC_MSG_CHECKING([for $1])
	AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
#define _GNU_SOURCE
#include <$2>
]], [[
#ifndef $1
(void)$1;
#endif
]])],
		[AC_MSG_RESULT([yes])],
		[AC_MSG_RESULT([no]); FEATURES="$FEATURES -DLACKS_[]m4_toupper([$1])"])
])
MF_MAY_LACK([PTRACE_EVENT_STOP], [sys/ptrace.h])
MF_MAY_LACK([NT_FILE], [elf.h])
MF_MAY_LACK([ACCESSPERMS], [sys/stat.h])
MF_MAY_LACK([TEMP_FAILURE_RETRY], [unistd.h])
MF_MAY_LACK([mallopt], [malloc.h])
MF_MAY_LACK([reallocarray], [stdlib.h])
MF_MAY_LACK([statx], [sys/stat.h])

dnl musl comes without these.
AC_CHECK_HEADER([linux/futex.h], [], [AC_MSG_ERROR([the kernel's headers are missing (on Alpine: linux-headers)])], [/**/])
AC_CHECK_HEADER([sys/queue.h], [], [AC_MSG_ERROR([sys/queue.h is missing (on Alpine: bsd-compat-headers)])], [/**/])

dnl MF_NEED(name and least version, header, something that this version added, libraries, Debian package, Fedora package)
missing_versions=
missing_debian=
missing_fedora=
AC_DEFUN([MF_NEED], [
	AC_MSG_CHECKING([for $1])
	saved_libs=$LIBS
	LIBS="$4 $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#define _GNU_SOURCE
#define HAVE_DECL_BASENAME 1
#include <stdio.h>
#include <$2>
]], [[void *volatile used = (void *)($3); return !used;]])],
		[AC_MSG_RESULT([yes])],
		[AC_MSG_RESULT([no])
		 LIBS=$saved_libs
		 missing_versions="$missing_versions, $1"
		 missing_debian="$missing_debian $5"
		 missing_fedora="$missing_fedora $6"])
])
LIBS="-pthread $LIBS"
MF_NEED([zlib], [zlib.h], [crc32], [-lz], [zlib1g-dev], [zlib-devel])
MF_NEED([liblzma 5.0], [lzma.h], [lzma_stream_decoder], [-llzma], [liblzma-dev], [xz-devel])
MF_NEED([zstd 1.4], [zstd.h], [ZSTD_DCtx_setParameter], [-lzstd], [libzstd-dev], [libzstd-devel])
MF_NEED([lz4 1.7], [lz4frame.h], [LZ4F_decompress], [-llz4], [liblz4-dev], [lz4-devel])
MF_NEED([libelf 0.165], [gelf.h], [elf_compress], [-lelf], [libelf-dev], [elfutils-libelf-devel])
MF_NEED([libdw 0.171], [elfutils/libdw.h], [dwarf_get_units], [-ldw], [libdw-dev], [elfutils-devel])
MF_NEED([libiberty of binutils 2.34], [libiberty/demangle.h], [rust_demangle_callback], [-liberty],
	[libiberty-dev], [binutils-devel])
AC_ARG_WITH([libunwind], [AS_HELP_STRING([--without-libunwind], [show Python frames only])])
AS_IF([test "$with_libunwind" != no], [
	UNUSED_SOURCES=remote/unwind/no_accessors.c
	MF_NEED([libunwind 1.2], [libunwind-ptrace.h], [UNW_INFO_FORMAT_IP_OFFSET ? _UPT_create : 0],
		[-lunwind-ptrace -lunwind-$CPU], [libunwind-dev], [libunwind-devel])],
	[UNUSED_SOURCES=remote/unwind/accessors.c])
AC_ARG_WITH([bpf], [AS_HELP_STRING([--without-bpf], [leave the kernel's copy out, and use ptrace alone])])
AC_ARG_VAR([BPF_CC], [clang, which builds the BPF program])
has_bpf=no
AS_IF([test "$with_bpf" != no], [
	AC_CHECK_PROG([BPF_CC], [clang], [clang], [false])
	dnl For the BPF target, clang knows neither a sysroot nor where asm/types.h is. So it looks where the C compiler does.
	BPF_CFLAGS="-target bpf -ffreestanding -O2 -g -nostdlibinc"
	for directory in `$CC $CPPFLAGS $CFLAGS -E -v -x c /dev/null 2>&1 | sed -n '/^.include </,/^End/s/^ //p'`; do
		BPF_CFLAGS="$BPF_CFLAGS -idirafter $directory"
	done
	AC_MSG_CHECKING([for libbpf 1.0, the headers of Linux 6.1, and a compiler for BPF])
	saved_libs=$LIBS
	LIBS="-lbpf $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#include <bpf/libbpf.h>
#if LIBBPF_MAJOR_VERSION < 1
#error too old
#endif
]], [[union bpf_iter_link_info which = { .task.tid = 1 }; return libbpf_major_version() == which.task.tid;]])],
		[printf '#include <linux/bpf.h>\n#include <bpf/bpf_helpers.h>\n' |
			$BPF_CC $BPF_CFLAGS $CPPFLAGS -x c -c -o /dev/null - >&AS_MESSAGE_LOG_FD 2>&1 && has_bpf=yes])
	AC_MSG_RESULT([$has_bpf])
	AS_IF([test $has_bpf = no], [
		LIBS=$saved_libs
		AS_IF([test "$with_bpf" = yes],
			[missing_versions="$missing_versions, clang, libbpf 1.0, the headers of Linux 6.1"
			 missing_debian="$missing_debian clang libbpf-dev" missing_fedora="$missing_fedora clang libbpf-devel"],
			[AC_MSG_WARN([building without the kernel's copy, which needs clang, libbpf-dev 1.0 and the headers of Linux 6.1])])])])
AS_IF([test $has_bpf = yes], [UNUSED_SOURCES="$UNUSED_SOURCES remote/kernel/no_loader.c"],
	[UNUSED_SOURCES="$UNUSED_SOURCES remote/kernel/loader.c"])
AC_SUBST([BPF_CFLAGS])
AC_SUBST([UNUSED_SOURCES])
AC_SEARCH_LIBS([dlopen], [dl])
dnl The library links none of the following.
library_libs=$LIBS
CURSES_LIBS="-lncursesw -ltinfo"
MF_NEED([ncursesw], [curses.h], [resize_term], [$CURSES_LIBS], [libncurses-dev], [ncurses-devel])
AC_SUBST([CURSES_LIBS])
PROTOBUF_LIBS=-lprotobuf-c
MF_NEED([protobuf-c 1.3], [protobuf-c/protobuf-c.h], [PROTOBUF_C_LABEL_NONE ? protobuf_c_message_unpack : 0],
	[$PROTOBUF_LIBS], [libprotobuf-c-dev], [protobuf-c-devel])
AC_SUBST([PROTOBUF_LIBS])
JSON_LIBS=-ljson-c
MF_NEED([json-c 0.15], [json-c/json_object.h], [json_object_new_array_ext], [$JSON_LIBS], [libjson-c-dev],
	[json-c-devel])
AC_SUBST([JSON_LIBS])
AC_ARG_WITH([readline], [AS_HELP_STRING([--without-readline], [give the shell no line editing, history or completion])])
AS_IF([test "$with_readline" != no], [
	READLINE_LIBS=-lreadline
	FEATURES="$FEATURES -DHAVE_READLINE"
	MF_NEED([readline 7.0], [readline/readline.h], [rl_check_signals], [$READLINE_LIBS],
		[libreadline-dev], [readline-devel])])
AC_SUBST([READLINE_LIBS])
AC_SUBST([FEATURES])
LIBS=$library_libs
AS_IF([test $cross_compiling = yes], [for_cpu=" for $CPU" bootstrap_option=" --host=$CPU-linux-gnu"],
	[for_cpu= bootstrap_option=])
AS_IF([test -n "$missing_debian"],
	[AC_MSG_ERROR([missing packages$for_cpu:$missing_debian (on Fedora:$missing_fedora).
If one is installed, it may be too old. The least that will do:${missing_versions@%:@,}.
On Debian and Ubuntu, ./bootstrap$bootstrap_option installs them.])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

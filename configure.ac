AC_PREREQ([2.69])
AC_INIT([mixedframes], [0.1.0])
AC_CONFIG_SRCDIR([remote/mixedframes.h])

AC_PROG_CC
AC_CHECK_TOOL([AR], [ar], [ar])
dnl The distribution's own Python comes first: it is the one that has the distribution's pytest.
AC_ARG_VAR([PYTHON], [Python 3 for the demo, the tests and the benchmark])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin:$PATH])

AC_MSG_CHECKING([for Linux on x86-64])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if !defined __linux__ || !defined __x86_64__ || defined __ILP32__
#error unsupported
#endif
]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); AC_MSG_ERROR([mixedframes runs only on Linux on x86-64])])

dnl MF_NEED(header, function, libraries, Debian package, Fedora package)
missing_debian=
missing_fedora=
AC_DEFUN([MF_NEED], [
	AC_MSG_CHECKING([for $1 and $3])
	saved_libs=$LIBS
	LIBS="$3 $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#define _GNU_SOURCE
#define HAVE_DECL_BASENAME 1
#include <stdio.h>
#include <$1>
]], [[void *volatile used = (void *)$2; return !used;]])],
		[AC_MSG_RESULT([yes])],
		[AC_MSG_RESULT([no])
		 LIBS=$saved_libs
		 missing_debian="$missing_debian $4"
		 missing_fedora="$missing_fedora $5"])
])
LIBS="-pthread $LIBS"
MF_NEED([zlib.h], [crc32], [-lz], [zlib1g-dev], [zlib-devel])
MF_NEED([lzma.h], [lzma_stream_decoder], [-llzma], [liblzma-dev], [xz-devel])
MF_NEED([zstd.h], [ZSTD_decompressStream], [-lzstd], [libzstd-dev], [libzstd-devel])
MF_NEED([lz4frame.h], [LZ4F_decompress], [-llz4], [liblz4-dev], [lz4-devel])
MF_NEED([gelf.h], [elf_compress], [-lelf], [libelf-dev], [elfutils-libelf-devel])
MF_NEED([elfutils/libdw.h], [dwarf_get_units], [-ldw], [libdw-dev], [elfutils-devel])
MF_NEED([libiberty/demangle.h], [rust_demangle_callback], [-liberty], [libiberty-dev], [binutils-devel])
AC_ARG_WITH([libunwind], [AS_HELP_STRING([--without-libunwind], [show Python frames only])])
AS_IF([test "$with_libunwind" != no], [
	UNUSED_SOURCES=remote/unwind/no_accessors.c
	MF_NEED([libunwind-ptrace.h], [_UPT_create], [-lunwind-ptrace -lunwind-x86_64], [libunwind-dev], [libunwind-devel])],
	[UNUSED_SOURCES=remote/unwind/accessors.c])
AC_ARG_WITH([bpf], [AS_HELP_STRING([--without-bpf], [leave the kernel's copy out, and use ptrace alone])])
AC_ARG_VAR([BPF_CC], [clang, which builds the BPF program])
has_bpf=no
AS_IF([test "$with_bpf" != no], [
	AC_CHECK_PROG([BPF_CC], [clang], [clang], [false])
	dnl For the BPF target, clang does not look where Debian keeps asm/types.h.
	BPF_CFLAGS="-target bpf -ffreestanding -O2 -g -idirafter /usr/include/`$CC -print-multiarch 2>/dev/null`"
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
			[missing_debian="$missing_debian clang libbpf-dev" missing_fedora="$missing_fedora clang libbpf-devel"],
			[AC_MSG_WARN([building without the kernel's copy, which needs clang and libbpf-dev])])])])
AS_IF([test $has_bpf = yes], [UNUSED_SOURCES="$UNUSED_SOURCES remote/kernel/no_loader.c"],
	[UNUSED_SOURCES="$UNUSED_SOURCES remote/kernel/loader.c"])
AC_SUBST([BPF_CFLAGS])
AC_SUBST([UNUSED_SOURCES])
AC_SEARCH_LIBS([dlopen], [dl])
dnl The library links none of the following.
library_libs=$LIBS
CURSES_LIBS="-lncursesw -ltinfo"
MF_NEED([curses.h], [resize_term], [$CURSES_LIBS], [libncurses-dev], [ncurses-devel])
AC_SUBST([CURSES_LIBS])
AC_ARG_WITH([readline], [AS_HELP_STRING([--without-readline], [give the shell no line editing, history or completion])])
AS_IF([test "$with_readline" != no], [
	READLINE_LIBS=-lreadline
	FEATURES="$FEATURES -DHAVE_READLINE"
	MF_NEED([readline/readline.h], [rl_check_signals], [$READLINE_LIBS], [libreadline-dev], [readline-devel])])
AC_SUBST([READLINE_LIBS])
AC_SUBST([FEATURES])
LIBS=$library_libs
AS_IF([test -n "$missing_debian"],
	[AC_MSG_ERROR([missing packages:$missing_debian (on Fedora:$missing_fedora). On Debian and Ubuntu, ./bootstrap installs them.])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

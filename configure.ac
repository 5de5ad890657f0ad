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

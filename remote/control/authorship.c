#include "control/authorship.h"

#include "base/util.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

// clang-format off
static const char *const system_paths[] = {
	"/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*", "/usr/libexec/*", "/bin/*", "/usr/bin/*", "/usr/sbin/*",
	"/nix/store/*", "/gnu/store/*", "\\[*",
	NULL,
};
static const char *const support_libraries[] = {
	"ld-*", "libc[.-]*", "libm[.-]*", "libpthread[.-]*", "libdl[.-]*", "librt[.-]*", "libffi[.-]*",
	"libgcc_s[.-]*", "libstdc++[.-]*", "libc++*", "libunwind[.-]*", "libatomic[.-]*", "libgfortran[.-]*",
	"libquadmath[.-]*", "libgomp[.-]*", "libomp[.-]*", "libiomp5[.-]*", "lib[alt]san.*", "libubsan.*",
	"libclang_rt.*", "libstd-*", "libz[.-]*", "libssl[.-]*", "libcrypto[.-]*",
	NULL,
};
// auditwheel copies the libraries that a wheel needs into PACKAGE.libs. A plain .libs is libtool's output.
static const char *const bundled_paths[] = { "*[!/].libs/*", NULL };
static const char *const foreign_sources[] = {
	// The system's and the compilers'.
	"/usr/include/*", "/usr/lib/*", "/usr/lib64/*", "*/include/c++/*", "*/lib/gcc/*", "*/lib/clang/*",
	"*/sysroot/usr/include/*", "*/libgcc/*", "*/libstdc++-v3/*", "*/sysdeps/*", "*<built-in>",
	// Python's, and those of binding libraries and other packages.
	"*/include/python[23]*", "*/include/pypy*", "*/pybind11/*.h", "*/nanobind/include/*", "*/nanobind/src/*",
	"*/nanobind/ext/*", "*/include/nanobind/*", "*/include/boost/*", "*/include/numpy/*", "*-packages/*/include/*",
	// Rust's standard library, and crates that Cargo has fetched.
	"/rustc/*", "/rust/deps/*", "*/rustlib/src/*", "*cargo/registry/*", "*cargo/git/*",
	NULL,
};
// Generators put their helpers in the same file as the user's functions.
static const char *const generated_functions[] = {
	"__Pyx*", "__pyx_*", "SWIG_*", "Swig*", "_wrap_*", "_cffi_*", "__pyfunction_*", "__pymethod_*",
	"_GLOBAL__*", "__static_initialization_and_destruction*", "__cxx_global_*",
	// Cython's memory views.
	"_unellipsify*", "assert_direct_dimensions", "abs_py_ssize_t", "*copy_strided_to_strided",
	NULL,
};
// Cython's names for the bodies of def and cdef functions, generators and lambdas.
static const char *const cython_bodies[] = {
	"__pyx_pf_*", "__pyx_f_*", "__pyx_fuse_*__pyx_f_*", "__pyx_gb_*", "__pyx_lambda_funcdef_*",
	NULL,
};
// Those of them that come from Cython's own sources.
static const char *const cythons_own_bodies[] = {
	"__pyx_f_5numpy_*", "__pyx_f_7cpython_*", "*_15View_dot_MemoryView_*", "__pyx_pf___pyx_*",
	NULL,
};
// clang-format on

// Conda puts its packages' libraries in PREFIX/lib.
static bool is_condas_library(struct mf_target *target, const char *path)
{
	static const char directory[] = "/lib/";
	size_t length = (size_t)(basename(path) - path);
	if (length < strlen(directory) || !mf_starts_with(path + length - strlen(directory), directory))
		return false;
	char history[PATH_MAX];
	snprintf(history, sizeof history, "%.*s/conda-meta/history", (int)(length - strlen(directory)), path);
	int fd = target->ops->open_path(target, history, 0);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

bool mf_is_systems_file(struct mf_target *target, const char *path)
{
	return mf_matches_any(path, system_paths) || is_condas_library(target, path);
}

bool mf_is_support_library(const char *path)
{
	return mf_matches_any(basename(path), support_libraries) || mf_matches_any(path, bundled_paths);
}

static bool is_users_source(const char *directory, const char *file)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/%s", directory, file);
	return !mf_matches_any(file[0] == '/' ? file : path, foreign_sources);
}

static bool is_users_name(const char *name)
{
	return !mf_matches_any(name, generated_functions) ||
	       (mf_matches_any(name, cython_bodies) && !mf_matches_any(name, cythons_own_bodies));
}

bool mf_is_users_place(const struct mf_source_place *place)
{
	return place->file && is_users_source(place->directory ?: "", place->file) &&
	       is_users_name(place->function ?: "");
}

const struct mf_body_filter mf_users_functions = { is_users_source, is_users_name };

// A symbol's name, which goes to libiberty's demanglers and to each compiler's rules. A second line is another symbol
// of its file.
#include "elf/demangle.h"
#include "names/cython.h"
#include "names/fortran.h"
#include "names/mypyc.h"
#include "names/numba.h"
#include "names/templates.h"
#include "support/seed.h"

void write_seeds(void)
{
	seed_save_text("memcpy.isra.0.cold@@GLIBC_2.14");
	seed_save_text("_ZNSt6vectorISt4pairIiS0_IiiEESaIS2_EE9push_backERKS2_");
	seed_save_text("_ZZN1AltIiEEbT_ENKUlvE0_clEv");
	seed_save_text("_ZN1AIZ3addvE3$_0E4callIRKZ4eachIZ3mulvEUlvE_EvvEUlvE_EEvv");
	seed_save_text("_ZN4core3fmt5write17h0123456789abcdefE");
	seed_save_text("_RINvNtC4core3mem7size_ofFG_RL0_hETB2_Kj1_EEC4shop");
	seed_save_text("_RINvNtCs1xDGV85I1S7_4core3mem7size_ofhE");
	seed_save_text("<A<T> as B>::operator<< <fn() -> u8>");
	seed_save_text("__pyx_gb_3pkg_3zoo_1A_4generator\n__pyx_pw_3pkg_3zoo_1A_3_A__laps");
	seed_save_text("__pyx_pw_3zoo_3__pyx_fuse_0__pyx_f_3zoo_mix\n_ZL28__pyx_fuse_0__pyx_f_3zoo_mixi");
	seed_save_text("__pyx_tp_new_3zoo_Engine");
	seed_save_text("CPyDef_m___inner_run_A_obj_____call__\nCPyDef_m___A___run");
	seed_save_text("CPyDef___mypyc_lambda__0_run_obj_____call__\nCPyDef_run");
	seed_save_text("CPyPy_A_____eq____B_glue");
	seed_save_text("CPyDunder___len__A");
	seed_save_text("__heat_MOD_relax._omp_fn.0");
	seed_save_text(".kernel.1___gufunc__.__main__::f::_3clocals_3e::g");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mf_pool pool = { 0 };
	char *symbol = copy_text(data, size);
	char *second_line = strchrnul(symbol, '\n');
	if (*second_line)
		*second_line++ = '\0';
	const char *name = mf_demangle(&pool, symbol);
	REQUIRE(name);
	struct mf_symbol both[] = { { .name = symbol }, { .name = second_line } };
	struct mf_symbols symbols = { .list = { both, MF_COUNT(both), MF_COUNT(both) } };
	struct mf_name_facts facts = { "/lib/pkg/zoo.so", &symbols, (const char *)data, size };
	const char *names[] = {
		name,
		mf_fold_templates(&pool, symbol, name),
		mf_cython_name(&pool, name, &facts).function,
		mf_mypyc_name(&pool, name, &facts).function,
		mf_fortran_name(&pool, name, "heat.f90").function,
		mf_numba_name(&pool, name).function,
	};
	MF_EACH_IN(each, names)
		read_text(*each ?: "");
	free(symbol);
	mf_pool_free(&pool);
	return 0;
}

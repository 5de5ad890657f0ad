// Readable names. The symbols are those of real programs, but for the damaged ones.
#include "elf/demangle.h"
#include "names/cython.h"
#include "names/fortran.h"
#include "names/mypyc.h"
#include "names/numba.h"
#include "names/templates.h"
#include "source/generated_c.h"
#include "unit.h"

#include <stdio.h>

#define NO_NAME "(none)"

struct example {
	const char *symbol, *name;
	enum mf_wrapping wrapping;
};

static struct mf_pool pool;

static void expect(const struct example *example, struct mf_better_name name)
{
	assert_string_equal(name.function ?: NO_NAME, example->name);
	if (name.wrapping != example->wrapping)
		fail_msg("%s has the wrapping %d", example->symbol, name.wrapping);
}

// The examples are all the symbols that the file has.
static void expect_of_file(typeof(mf_cython_name) *rule, struct mf_name_facts facts, const struct example *examples,
			   size_t count)
{
	struct mf_symbols symbols = { 0 };
	for (size_t i = 0; i < count; i++)
		assert_true(mf_vec_push(&symbols.list, (struct mf_symbol){ .name = examples[i].symbol }));
	facts.symbols = &symbols;
	for (size_t i = 0; i < count; i++)
		expect(&examples[i], rule(&pool, mf_demangle(&pool, examples[i].symbol), &facts));
	mf_vec_free(&symbols.list);
}

static void cython_kinds(void **state)
{
	static const struct example examples[] = {
		{ "__pyx_pw_3pkg_3zoo_6Engine_7spin", "Engine.spin", MF_WRAPS },
		{ "__pyx_pf_3pkg_3zoo_6Engine_6spin", "Engine.spin", MF_WRAPS_INLINED },
		{ "__pyx_pw_3pkg_3zoo_6Engine_9alone", "Engine.alone", MF_WRAPS_INLINED },
		{ "_ZL32__pyx_pf_3pkg_3zoo_6Engine_8bothP7_object", "Engine.both", MF_WRAPS },
		{ "_ZL30__pyx_f_3pkg_3zoo_6Engine_bothP7_objecti", "Engine.both", MF_WRAPS_NOTHING },
		{ "__pyx_pf_3pkg_3zoo_6Engine___cinit__", "Engine.__cinit__", MF_WRAPS_INLINED },
		{ "__pyx_pw_3pkg_3zoo_6Engine_29_Engine__secret", "Engine.__secret", MF_WRAPS_INLINED },
		{ "__pyx_pw_3pkg_3zoo_6Engine_31laps", "Engine.laps", MF_WRAPS_INLINED },
		{ "__pyx_gb_3pkg_3zoo_6Engine_32generator", "Engine.laps", MF_WRAPS_NOTHING },
		{ "__pyx_gb_3pkg_3zoo_7generator1", "<generator>", MF_WRAPS_NOTHING },
		{ "__pyx_fuse_1_0__pyx_f_3pkg_3zoo_mix.isra.0", "mix", MF_WRAPS_NOTHING },
		{ "__pyx_pw_3pkg_3zoo_26__pyx_fuse_0__pyx_f_3pkg_3zoo_mix", "mix", MF_WRAPS },
		{ "__pyx_pw_3pkg_3zoo_24__pyx_fuse_0mix", "mix", MF_WRAPS },
		{ "__pyx_pf_3pkg_3zoo_13par._omp_fn.0", "par", MF_WRAPS_INLINED },
		{ "__pyx_pw_3pkg_3zoo_5outer_2lambda1", "<lambda>", MF_WRAPS },
		{ "__pyx_pw_3pkg_3zoo_6Engine_8__call___lambda", "<lambda>", MF_WRAPS },
		{ "__pyx_f_5numpy_import_array", "numpy.import_array", MF_WRAPS_NOTHING },
		{ "__pyx_f_3pkg_3zoo_3zoo_feed", "zoo.feed", MF_WRAPS_NOTHING },
		{ "__pyx_getprop_3pkg_3zoo_6Engine_speed", "Engine.speed.__get__", MF_WRAPS },
		{ "__Pyx_PyObject_Call", NO_NAME, MF_WRAPS },
		{ "__Pyx_AddTraceback", NO_NAME, MF_WRAPS_NOTHING },
		{ "__pyx_f_99zoo_x", NO_NAME, MF_WRAPS_NOTHING },
		{ "__pyx_pw_18446744073709551615x_", NO_NAME, MF_WRAPS_NOTHING },
	};
	expect_of_file(mf_cython_name, (struct mf_name_facts){ .path = "/lib/pkg/zoo.abi3.so" }, examples,
		       MF_COUNT(examples));
}

static void cython_numbers_that_look_like_lengths(void **state)
{
	static const char constants[] = "zoo.sum_2d\0zoo.loop.run";
	static const struct example examples[] = {
		{ "__pyx_pw_3zoo_3sum_2d", "sum_2d", MF_WRAPS_INLINED },
		{ "__pyx_pw_3zoo_4loop_3run", "loop.run", MF_WRAPS_INLINED },
		{ "__pyx_pw_3zoo_5fetch_all", "fetch_all", MF_WRAPS_INLINED },
		{ "__pyx_pf_3zoo_4make_list", "make_list", MF_WRAPS_INLINED },
		{ "__pyx_pf_3zoo_5outer_inner", "outer.inner", MF_WRAPS_INLINED },
		{ "__pyx_pw_3zoo_5outer_1inner", "outer.inner", MF_WRAPS },
	};
	struct mf_name_facts facts = { "/lib/zoo/__init__.so", NULL, constants, sizeof constants };
	expect_of_file(mf_cython_name, facts, examples, MF_COUNT(examples));
}

static void cython_tags_and_lambdas_that_look_like_scopes(void **state)
{
	static const char constants[] = "zoo.get_lambda";
	static const struct example examples[] = {
		{ "__pyx_pf_3zoo_10__pyx_fuse_2mix", "mix", MF_WRAPS_INLINED },
		{ "__pyx_pw_3zoo_4Gear_12__pyx_fuse_0_1turn", "Gear.turn", MF_WRAPS_INLINED },
		{ "__pyx_pw_3zoo_20__pyx_fuse_1__pyx_f_3zoo_twice", "twice", MF_WRAPS_INLINED },
		{ "__pyx_pw_3zoo_20__pyx_lambda_funcdef_3zoo_lambda2", "<lambda>", MF_WRAPS },
		{ "__pyx_pw_3zoo_5outer_lambda", "<lambda>", MF_WRAPS },
		{ "__pyx_gb_3zoo_6generator", "<generator>", MF_WRAPS_NOTHING },
		{ "__pyx_pw_3zoo_3get_lambda", "get_lambda", MF_WRAPS_INLINED },
		{ "__pyx_gb_3zoo_4generator1", "get_lambda", MF_WRAPS_NOTHING },
		// Two wrappers that read as number 8, where the second is really inside a function.
		{ "__pyx_pw_3zoo_8laps", "laps", MF_WRAPS_INLINED },
		{ "__pyx_pw_3zoo_8__call___unknown", "__call___unknown", MF_WRAPS_INLINED },
		{ "__pyx_gb_3zoo_9generator2", "<generator>", MF_WRAPS_NOTHING },
	};
	struct mf_name_facts facts = { "/lib/zoo.so", NULL, constants, sizeof constants };
	expect_of_file(mf_cython_name, facts, examples, MF_COUNT(examples));
}

static void mypyc(void **state)
{
	static const struct example examples[] = {
		{ "CPyDef_nodes___Var_____init__", "nodes.Var.__init__", MF_WRAPS_NOTHING },
		{ "CPyPy_nodes___Var____set", "nodes.Var._set", MF_WRAPS },
		{ "CPyDef_nodes___a___3_b", "nodes.a___b", MF_WRAPS_NOTHING },
		{ "CPyDef_nodes___Var___accept__Node_glue", "nodes.Var.accept", MF_WRAPS },
		{ "CPyDef_nodes___Var_____eq____Node_glue", "nodes.Var.__eq__", MF_WRAPS },
		{ "CPyDunder___len__nodes___Var", "nodes.Var.__len__", MF_WRAPS },
		{ "CPyDef_nodes_____top_level__", "nodes.<module>", MF_WRAPS_NOTHING },
		{ "CPyDef_nodes___Var___each_use", "nodes.Var.each_use", MF_WRAPS_NOTHING },
		{ "CPyDef_nodes___each_use_Var_gen___send", "nodes.Var.each_use", MF_WRAPS },
		{ "CPyDef_nodes___is_new_each_use_Var_obj_____call__", "nodes.Var.each_use.is_new", MF_WRAPS_NOTHING },
		{ "CPyDef_nodes_____mypyc_lambda__6_obj_____call__", "nodes.<lambda>", MF_WRAPS_NOTHING },
		{ "CPyDef_nodes___code_gen___run", "nodes.code_gen.run", MF_WRAPS_NOTHING },
	};
	expect_of_file(mf_mypyc_name, (struct mf_name_facts){ .path = "/lib/x__mypyc.so" }, examples,
		       MF_COUNT(examples));
}

static void mypyc_owners_that_are_in_doubt(void **state)
{
	static const struct example examples[] = {
		{ "CPyDef_Till", "Till", MF_WRAPS_NOTHING },
		{ "CPyDef_Till___coin", "Till.coin", MF_WRAPS_NOTHING },
		{ "CPyDef_Till___each_coin", "Till.each_coin", MF_WRAPS_NOTHING },
		{ "CPyDef_weigh_coin_Till_obj_____call__", "Till.coin.weigh", MF_WRAPS_NOTHING },
		{ "CPyDef_weigh_coin_Till_gen___send", "Till.coin.weigh", MF_WRAPS },
		{ "CPyDef_each_coin_Till_gen___send", "Till.each_coin", MF_WRAPS },
		{ "CPyDef_on_each_coin_Till_obj_____call__", "on_each_coin_Till_obj.__call__", MF_WRAPS_NOTHING },
		{ "CPyDef_on_each_coin_Till_gen___send", "on_each_coin_Till_gen.send", MF_WRAPS_NOTHING },
		{ "CPyDef___mypyc_lambda__0_each_coin_Till_obj_____call__", "Till.each_coin.<lambda>",
		  MF_WRAPS_NOTHING },
		{ "CPyDef___mypyc_lambda__1_lost_coin_Till_obj_____call__", "<lambda>", MF_WRAPS_NOTHING },
	};
	expect_of_file(mf_mypyc_name, (struct mf_name_facts){ .path = "/lib/shop.so" }, examples, MF_COUNT(examples));
}

static void fortran(void **state)
{
	static const struct example examples[] = {
		{ "__heat_MOD_relax._omp_fn.0", "heat::relax", MF_WRAPS_NOTHING },
		{ "__heat.inner_MOD_relax", "heat.inner::relax", MF_WRAPS_NOTHING },
		{ "__SOME_MOD_macro", NO_NAME, MF_WRAPS_NOTHING },
		{ "dgemm_", NO_NAME, MF_WRAPS_NOTHING },
		{ "f2py_rout__flapack_dsbev", NO_NAME, MF_WRAPS },
	};
	MF_EACH_IN(example, examples)
		expect(example, mf_fortran_name(&pool, example->symbol, "dgemm.c"));
	assert_string_equal(mf_fortran_name(&pool, "dgemm_", "dgemm.f").function, "dgemm");
}

static void numba(void **state)
{
	static const struct example examples[] = {
		{ "cpython::__main__::make::_3clocals_3e::inner", "make.<locals>.inner", MF_WRAPS },
		{ "numba::np::arrayobj::sort", "numba.np.arrayobj.sort", MF_WRAPS_NOTHING },
		{ "__gufunc__._3cdynamic_3e::__numba_parfor_gufunc_0x7f972fe81940", "<parallel loop>", MF_WRAPS },
		{ "numba::np::__numba_array_expr__0x1f972fe81940", "<array expression>", MF_WRAPS_NOTHING },
		{ ".kernel.140287320172304___gufunc__.__main__::scale", "scale", MF_WRAPS },
		{ "NRT_decref", NO_NAME, MF_WRAPS_NOTHING },
		{ "py::main:/app/main.py", NO_NAME, MF_WRAPS_NOTHING },
	};
	MF_EACH_IN(example, examples)
		expect(example, mf_numba_name(&pool, example->symbol));
}

static void templates(void **state)
{
	static const char *const examples[][2] = {
		{ "_ZNSt6vectorISt4pairIiiESaIS1_EE9push_backERKS1_", "std::vector<...>::push_back" },
		{ "_ZNSt6vectorIiSaIiEED2Ev", "std::vector<...>::~vector" },
		{ "_ZNK1AIiEssERKS0_", "A<...>::operator<=>" },
		{ "_ZNK1AIiEptEv", "A<...>::operator->" },
		{ "_ZN1AltIiEEbT_", "A::operator< <...>" },
		{ "_Z1fIXltLi1ELi2EEEvv", "f<...>" },
		{ "_ZN1AIiEcvSt6vectorIiSaIiEEEv", "A<...>::operator std::vector<...>" },
		{ "_ZZN1A3runEiENKUlvE0_clEv.cold", "A::run(...)::{lambda()#2}::operator()" },
		{ "_ZN1A4nameB5cxx11Ev", "A::name" },
		{ "_ZN1AlsEi", NO_NAME },
		{ "_ZN12_GLOBAL__N_13runEv", NO_NAME },
		{ "_ZN1A4callIRKZ3addvEUlvE_EEvv", "A::call<lambda in add>" },
		{ "_ZN1AIZ3addvE3$_0E4callIZ3mulvEUlvE_EEvv", "A<...>::call<lambda in mul>" },
		{ "_Z4callIZ3addvE5LocalEvv", "call<...>" },
		{ "_Z4callIZN1AcviEvEUlvE_Evv", "call<...>" },
		// As DWARF has them.
		{ "operator()<int, pair<a, b> >", "operator()<...>" },
		{ "operator<< <char>", "operator<< <...>" },
		{ "call<&A::operator>, decltype (a->b)>", "call<...>" },
		{ "{closure#0}<fn(u8) -> u8>", "{closure#0}<...>" },
		{ "unbalanced<int", NO_NAME },
		// Rust.
		{ "_ZN4core3ptr29drop_in_place$LT$foo..Bar$GT$17h0123456789abcdefE", "core::ptr::drop_in_place<...>" },
		{ "_ZN4core5slice29_$LT$impl$u20$$u5b$T$u5d$$GT$4sort17h0123456789abcdefE", NO_NAME },
		{ "<Vec<T> as From<&[T]>>::from::<u8>", "<Vec<...> as From<...>>::from::<...>" },
		{ "_RINvNtCs1xDGV85I1S7_4core3mem7size_ofhE", "core::mem::size_of::<...>" },
	};
	for (size_t i = 0; i < MF_COUNT(examples); i++) {
		const char *symbol = examples[i][0];
		assert_string_equal(mf_fold_templates(&pool, symbol, mf_demangle(&pool, symbol)) ?: NO_NAME,
				    examples[i][1]);
	}
}

static void the_deepest_symbols_do_no_harm(void **state)
{
	static char symbol[64 * MF_KIB];
	for (size_t size = 2 * MF_KIB; size <= sizeof symbol; size += 2 * MF_KIB) {
		memset(stpcpy(symbol, "_Z1fI"), 'P', size - strlen("_Z1fI"));
		memcpy(symbol + size - sizeof "iEvv", "iEvv", sizeof "iEvv");
		assert_string_equal(mf_fold_templates(&pool, symbol, symbol) ?: NO_NAME,
				    size <= 12 * MF_KIB ? "f<...>" : NO_NAME);
	}
}

static void arguments_that_double_at_each_level_do_no_harm(void **state)
{
	char symbol[MF_KIB];
	char *end = stpcpy(symbol, "_Z1fI1AIiiE");
	for (const char *last = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *last; last++)
		end += sprintf(end, "S0_IS%c_S%c_E", *last, *last);
	stpcpy(end, "Evv");
	assert_string_equal(mf_fold_templates(&pool, symbol, symbol) ?: NO_NAME, "f<...>");
}

static void generated_c(void **state)
{
	static const char text[] = "static const char *__pyx_f[] = {\n"
				   "  \"stringsource\",\n"
				   "  \"a.pyx\",\n"
				   "};\n"
				   "/* \"a.pyx\":3\n"
				   " * /* \"quoted.pyx\":9\n"
				   " */\n"
				   "static PyObject *__pyx_pw_1a_1f(PyObject *self) {\n"
				   "}\n"
				   "static PyObject *__pyx_pf_1a_f(PyObject *self) {\n" // 10
				   "  x = g(); if (!x) __PYX_ERR(1, 4, __pyx_L1_error)\n"
				   "if (unlikely(y)) {\n"
				   "}\n"
				   "static int helper(void) {\n"
				   "/* \"stringsource\":1\n" // 15
				   "*/\n"
				   "static int __pyx_f_1a_g(void) {\n";
	struct mf_generated_c *index = mf_generated_c_index(&pool, text, strlen(text));
	assert_string_equal(mf_generated_c_find(index, 8, "__pyx_pw_1a_1f").file, "a.pyx");
	assert_int_equal(mf_generated_c_find(index, 10, "__pyx_pf_1a_f").line, 3);
	assert_int_equal(mf_generated_c_find(index, 11, "__pyx_pf_1a_f").line, 4);
	assert_int_equal(mf_generated_c_find(index, 13, "__pyx_pf_1a_f._omp_fn.0").line, 3);
	assert_null(mf_generated_c_find(index, 11, "__pyx_pf_1a_fg").file);
	assert_null(mf_generated_c_find(index, 14, "helper").file);
	assert_null(mf_generated_c_find(index, 17, "__pyx_f_1a_g").file);
	mf_generated_c_free(index);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cython_kinds),
		cmocka_unit_test(cython_numbers_that_look_like_lengths),
		cmocka_unit_test(cython_tags_and_lambdas_that_look_like_scopes),
		cmocka_unit_test(mypyc),
		cmocka_unit_test(mypyc_owners_that_are_in_doubt),
		cmocka_unit_test(fortran),
		cmocka_unit_test(numba),
		cmocka_unit_test(templates),
		cmocka_unit_test(the_deepest_symbols_do_no_harm),
		cmocka_unit_test(arguments_that_double_at_each_level_do_no_harm),
		cmocka_unit_test(generated_c),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	mf_pool_free(&pool);
	return failures;
}

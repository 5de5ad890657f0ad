// An extension, in C or C++, whose own functions are all named own_*, apart from PyInit_entries.
#include <Python.h>

#ifdef __cplusplus
#include <vector>
#define EXPORTED extern "C"
#else
#define EXPORTED
#endif
#define APART __attribute__((noinline))

EXPORTED long own_export(long count);
PyMODINIT_FUNC PyInit_entries(void);

static volatile long total;

APART static void own_helper(long count)
{
	for (long i = 0; i < count; i++)
		total += i;
}

// As one of Cython's helpers.
APART static void __Pyx_helper(void) // NOLINT
{
	total++;
}

// As Cython's body of a def, which is inlined into its wrapper when optimised.
static void __pyx_pf_own_body(long count) // NOLINT
{
	own_helper(count + total);
	total--;
}

APART static void __pyx_pw_wrapper(long count) // NOLINT
{
	__Pyx_helper();
	__pyx_pf_own_body(count);
}

EXPORTED long own_export(long count)
{
	if (count < 0)
		abort(); // a cold part
	__pyx_pw_wrapper(count);
#ifdef __cplusplus
	std::vector<long> numbers(count + 1);
	own_helper(numbers.back());
#endif
	return total;
}

static PyObject *own_method(PyObject *module, PyObject *argument)
{
	own_helper(PyLong_AsLong(argument));
	Py_INCREF(argument);
	return argument;
}

static PyMethodDef methods[] = { { "method", own_method, METH_O, NULL }, { NULL, NULL, 0, NULL } };
static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "entries", NULL, -1, methods, NULL, NULL, NULL, NULL };

PyMODINIT_FUNC PyInit_entries(void)
{
	return PyModule_Create(&definition);
}

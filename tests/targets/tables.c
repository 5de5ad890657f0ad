// An extension whose functions are named in every way that CPython has. Each of them waits for ever.
#include <Python.h>
#include <unistd.h>

#define NOT_INLINED __attribute__((noinline))

static volatile int last;

// The number keeps the compiler from folding two functions into one.
#define WAIT(number) \
	do { \
		PyThreadState *state = PyEval_SaveThread(); \
		pause(); \
		last = (number); \
		PyEval_RestoreThread(state); \
	} while (0)

#define WAITER(name) \
	NOT_INLINED static PyObject *name(PyObject *self, PyObject *other) \
	{ \
		WAIT(__LINE__); \
		return NULL; \
	}

WAITER(in_module)
WAITER(in_static_type)
WAITER(in_heap_type)
WAITER(in_static_slot)
WAITER(in_heap_slot)
WAITER(in_base_and_derived)
WAITER(in_unrelated_types)
WAITER(with_aliases)
WAITER(with_two_meanings)
WAITER(behind_stub)
WAITER(in_no_table)
WAITER(by_itself)
WAITER(one_getter)
WAITER(shared_getter)

// What a compiler leaves of the second of two identical functions.
static PyObject *stub(PyObject *self, PyObject *other)
{
	return behind_stub(self, other);
}

static PyObject *tail_caller(PyObject *self, PyObject *other)
{
	last = 0;
	return in_no_table(self, other);
}

NOT_INLINED __attribute__((cold)) static void rarely(void)
{
	WAIT(__LINE__);
}

static PyObject *with_cold_part(PyObject *self, PyObject *other)
{
	if (!other) {
		rarely();
		last = 1;
	}
	PyObject *list = PyList_New(0);
	return PyTuple_Pack(2, list, PyObject_Repr(self));
}

static PyMethodDef base_methods[] = {
	{ "method", in_static_type, METH_NOARGS, NULL },      { "inherited", in_base_and_derived, METH_NOARGS, NULL },
	{ "generic", in_unrelated_types, METH_NOARGS, NULL }, { "take_lock", with_aliases, METH_NOARGS, NULL },
	{ "take", with_aliases, METH_NOARGS, NULL },	      { "__enter__", with_aliases, METH_NOARGS, NULL },
	{ "start", with_two_meanings, METH_NOARGS, NULL },    { "stop", with_two_meanings, METH_NOARGS, NULL },
	{ "original", behind_stub, METH_NOARGS, NULL },	      { 0 },
};
static PyGetSetDef base_getsets[] = {
	{ "size", (getter)one_getter, NULL, NULL, NULL },
	{ "x", (getter)shared_getter, NULL, NULL, "x" },
	{ "x_limit", (getter)shared_getter, NULL, NULL, "x_limit" },
	{ 0 },
};
static PyNumberMethods base_numbers = { .nb_add = in_static_slot };
// clang-format off
static PyTypeObject base = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tables.Base",
	.tp_basicsize = sizeof(PyObject),
	.tp_as_number = &base_numbers,
	.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.tp_methods = base_methods,
	.tp_getset = base_getsets,
	.tp_new = PyType_GenericNew,
};

static PyMethodDef derived_methods[] = { { "inherited", in_base_and_derived, METH_NOARGS, NULL }, { 0 } };
static PyTypeObject derived = {
	PyVarObject_HEAD_INIT(NULL, 0)
	.tp_name = "tables.Derived",
	.tp_flags = Py_TPFLAGS_DEFAULT,
	.tp_methods = derived_methods,
	.tp_base = &base,
};
// clang-format on

static PyMethodDef heap_methods[] = {
	{ "method", in_heap_type, METH_NOARGS, NULL },
	{ "generic", in_unrelated_types, METH_NOARGS, NULL },
	{ "folded", stub, METH_NOARGS, NULL },
	{ 0 },
};
static PyType_Slot heap_slots[] = { { Py_tp_methods, heap_methods }, { Py_mp_subscript, in_heap_slot }, { 0 } };
static PyType_Spec heap = { "_tables.Heap", sizeof(PyObject), 0, Py_TPFLAGS_DEFAULT, heap_slots };

static PyMethodDef lone = { "lone", by_itself, METH_NOARGS, NULL };
static PyMethodDef functions[] = {
	{ "function", in_module, METH_NOARGS, NULL },
	{ "tail_call", tail_caller, METH_NOARGS, NULL },
	{ "cold", with_cold_part, METH_NOARGS, NULL },
	{ 0 },
};
static struct PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "tables", .m_size = -1,
					 .m_methods = functions };

PyMODINIT_FUNC PyInit_tables(void);
PyMODINIT_FUNC PyInit_tables(void)
{
	if (PyType_Ready(&derived) < 0)
		return NULL;
	PyObject *module = PyModule_Create(&definition);
	Py_INCREF(&derived);
	PyModule_AddObject(module, "Derived", (PyObject *)&derived);
	PyModule_AddObject(module, "Heap", PyType_FromSpec(&heap));
	PyModule_AddObject(module, "lone", PyCFunction_New(&lone, NULL));
	return module;
}

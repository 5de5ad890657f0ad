// An extension that crashes, with pointers of every kind in sight. It is compiled as C and as C++.
#include <Python.h>
#include <structmember.h>

// Most variables are only for GDB to print, and C++ before 20 has no designated initializers.
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

typedef struct {
	PyObject_HEAD PyObject *rows;
	PyObject *title;
	int count;
	double rate;
} Ledger;

struct nested {
	Ledger base;
};

struct holder {
	int number;
	PyObject *object;
};

struct not_an_object {
	long first;
	void *second;
};

#ifdef __cplusplus
struct Empty {
};
struct Derived : Empty, Ledger {
	static int instances;
};
#else
typedef struct nested Derived;
#endif

typedef const PyObject *Handle;

static PyTypeObject ledger_type = { PyVarObject_HEAD_INIT(NULL, 0) "ledger.Ledger", sizeof(Ledger) };
static int *volatile nowhere;
int calls;

__attribute__((used)) static PyObject *counted(PyObject *object)
{
	calls++;
	return object;
}

// NOLINTBEGIN(clang-analyzer-deadcode.DeadStores,readability-isolate-declaration)
static void add_row(Ledger *self, PyObject *row, PyObject *text)
{
	PyListObject *list = (PyListObject *)self->rows;
	struct nested *nested = (struct nested *)self;
	Derived *derived = (Derived *)self;
	Handle handle = row;
	struct holder holder = { 10, row };
	struct not_an_object *other = (struct not_an_object *)row;
	PyObject *pair[] = { row, Py_None };
	PyObject *null = NULL, *wild = (PyObject *)0x1238, *inside = (PyObject *)&holder;
	PyObject *unfinished = PyTuple_New(2), *stale = PyList_New(1);
	PyObject *freed_list = PyList_New(0), *freed_float = PyFloat_FromDouble(0.25);
	PyObject *freed_bytes = PyBytes_FromString("a short life"), *freed_large = PyBytes_FromStringAndSize(NULL, 900);
	int shadowed = 3;
	PyTuple_SET_ITEM(unfinished, 0, row);
	PyList_SET_ITEM(stale, 0, freed_list);
	Py_DECREF(freed_list);
	Py_DECREF(freed_float);
	Py_DECREF(freed_bytes);
	Py_DECREF(freed_large);
	*nowhere = shadowed;
}
// NOLINTEND(clang-analyzer-deadcode.DeadStores,readability-isolate-declaration)

static void visit(PyObject *row)
{
}

static PyObject *add(PyObject *object, PyObject *args)
{
	Ledger *self = (Ledger *)object;
	self->count = -2;
	self->rate = 0.5;
	for (int i = 0; i < 3; i++) {
		PyObject *number = PyFloat_FromDouble(i); // at one address each time
		visit(number);
		Py_DECREF(number);
	}
	add_row(self, PyTuple_GET_ITEM(args, 0), PyTuple_GET_ITEM(args, 1));
	Py_RETURN_NONE;
}

static PyMethodDef methods[] = { { "add", add, METH_VARARGS }, { NULL } };
static PyMemberDef members[] = { { (char *)"entries", T_OBJECT_EX, offsetof(Ledger, rows) },
				 { (char *)"title", T_OBJECT, offsetof(Ledger, title) },
				 { (char *)"count", T_INT, offsetof(Ledger, count) },
				 { (char *)"rate", T_DOUBLE, offsetof(Ledger, rate) },
				 { NULL } };

static PyObject *fill(PyObject *module)
{
	ledger_type.tp_flags = Py_TPFLAGS_DEFAULT;
	ledger_type.tp_new = PyType_GenericNew;
	ledger_type.tp_methods = methods;
	ledger_type.tp_members = members;
	PyType_Ready(&ledger_type);
	PyModule_AddObject(module, "Ledger", (PyObject *)&ledger_type);
	return module;
}

#if PY_MAJOR_VERSION == 2
PyMODINIT_FUNC initledger(void)
{
	fill(Py_InitModule("ledger", NULL));
}
#else
PyMODINIT_FUNC PyInit_ledger(void);
PyMODINIT_FUNC PyInit_ledger(void)
{
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "ledger", NULL, -1 };
	return fill(PyModule_Create(&definition));
}
#endif

// An extension to step into, and out of again through a callback.
#include <Python.h>

static long doubled(long number)
{
	return 2 * number; // in doubled
}

static PyObject *twice(PyObject *self, PyObject *argument)
{
	long number = PyLong_AsLong(argument); // twice begins
	number = doubled(number);	       // calls doubled
	return PyLong_FromLong(number);	       // twice ends
}

static PyObject *apply(PyObject *self, PyObject *arguments)
{
	PyObject *function = PyTuple_GetItem(arguments, 0);			     // apply begins
	PyObject *value = PyTuple_GetItem(arguments, 1);			     // takes the value
	PyObject *result = PyObject_CallFunctionObjArgs(function, value, (void *)0); // calls back
	return result;								     // apply ends
}

static PyMethodDef methods[] = { { "twice", twice, METH_O, NULL }, { "apply", apply, METH_VARARGS, NULL }, { 0 } };
static PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "stepped", .m_size = -1, .m_methods = methods };

PyMODINIT_FUNC PyInit_stepped(void);

PyMODINIT_FUNC PyInit_stepped(void)
{
	PyObject *module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
	PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
	return module;
}

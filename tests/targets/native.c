// The C extension that the Python targets call, for every version from 2.7 on.
#include <Python.h>

#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

// Each of these must be a frame of its own, and none may be left by a tail call.
#define FRAME __attribute__((noinline)) static
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

#define NS_PER_SECOND 1000000000L

static void say(const char *line)
{
	dprintf(STDOUT_FILENO, "%s\n", line);
}

FRAME PyObject *through_c(PyObject *function, PyObject *arguments)
{
	PyObject *result = PyObject_Call(function, arguments, NULL); // line: through_c
	AFTER_CALL();
	return result;
}

// call(function, *arguments)
FRAME PyObject *native_call(PyObject *module, PyObject *arguments)
{
	PyObject *rest = PyTuple_GetSlice(arguments, 1, PyTuple_GET_SIZE(arguments));
	PyObject *result = rest ? through_c(PyTuple_GET_ITEM(arguments, 0), rest) : NULL; // line: native_call
	Py_XDECREF(rest);
	return result;
}

FRAME void spin_forever(void)
{
	static volatile int going = 1;
	while (going)
		;
}

FRAME void wait_forever(const char *how)
{
	char byte;
	int ends[2];
	struct epoll_event event;
	if (strcmp(how, "spin") == 0)
		spin_forever();
	else if (strcmp(how, "read") == 0 && pipe(ends) == 0)
		(void)!read(ends[0], &byte, 1);
	else if (strcmp(how, "poll") == 0)
		poll(NULL, 0, -1);
	else if (strcmp(how, "epoll") == 0)
		epoll_wait(epoll_create1(0), &event, 1, -1);
	say("woken");
}

// stay(line, how, keep_gil): prints the line, and never returns.
FRAME PyObject *native_stay(PyObject *module, PyObject *arguments)
{
	const char *line;
	const char *how;
	int keep_gil;
	if (!PyArg_ParseTuple(arguments, "ssi", &line, &how, &keep_gil))
		return NULL;
	if (!keep_gil)
		PyEval_SaveThread();
	say(line);
	wait_forever(how); // line: native_stay
	_exit(EXIT_FAILURE);
}

FRAME void *call_again_and_again(void *function)
{
	for (;;) {
		PyGILState_STATE state = PyGILState_Ensure();
		Py_XDECREF(PyObject_CallObject(function, NULL));
		PyGILState_Release(state);
		usleep(1); // or no other thread would ever get the GIL
	}
	return NULL;
}

FRAME void *wait_without_python(void *unused)
{
	wait_forever("poll");
	AFTER_CALL();
	return NULL;
}

// start_thread(function or None): a thread of C's own, which has a thread state only during each call.
static PyObject *native_start_thread(PyObject *module, PyObject *function)
{
	pthread_t thread;
#if PY_VERSION_HEX < 0x03070000
	PyEval_InitThreads();
#endif
	Py_INCREF(function);
	pthread_create(&thread, NULL, function == Py_None ? wait_without_python : call_again_and_again, function);
	Py_RETURN_NONE;
}

// in_subinterpreter(source)
FRAME PyObject *native_in_subinterpreter(PyObject *module, PyObject *arguments)
{
	const char *source;
	if (!PyArg_ParseTuple(arguments, "s", &source))
		return NULL;
#ifndef PYPY_VERSION
	PyThreadState_Swap(NULL);
	if (Py_NewInterpreter())
		PyRun_SimpleString(source);
#endif
	_exit(EXIT_FAILURE);
}

static long now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

// watch_clock(nanoseconds, threshold): spins on the clock, and gives the sum of the longer jumps.
FRAME PyObject *native_watch_clock(PyObject *module, PyObject *arguments)
{
	long duration;
	long threshold;
	if (!PyArg_ParseTuple(arguments, "ll", &duration, &threshold))
		return NULL;
	long lost = 0;
	for (long last = now(), end = last + duration; last < end;) {
		long time = now();
		lost += time - last > threshold ? time - last : 0;
		last = time;
	}
	return PyLong_FromLong(lost);
}

static long count_switches(void)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

// count_losses(nanoseconds, threshold): likewise, but gives the sum and the number of those jumps in which it left its
// CPU. That leaves out what a hypervisor takes.
// A longer jump without a switch is the doing of the machine's host.
#define LONGEST_INTERRUPT_NS 500000

FRAME PyObject *native_count_losses(PyObject *module, PyObject *arguments)
{
	long duration;
	long threshold;
	if (!PyArg_ParseTuple(arguments, "ll", &duration, &threshold))
		return NULL;
	long lost = 0;
	long jumps = 0;
	for (long switches = count_switches(), last = now(), end = last + duration, time; last < end; last = time) {
		if ((time = now()) - last <= threshold)
			continue;
		long before = switches;
		switches = count_switches();
		time = now();
		int is_ours = switches != before || time - last < LONGEST_INTERRUPT_NS;
		lost += is_ours ? time - last : 0;
		jumps += is_ours;
	}
	return Py_BuildValue("ll", lost, jumps);
}

static PyMethodDef methods[] = {
	{ "call", native_call, METH_VARARGS, NULL },
	{ "stay", native_stay, METH_VARARGS, NULL },
	{ "start_thread", native_start_thread, METH_O, NULL },
	{ "in_subinterpreter", native_in_subinterpreter, METH_VARARGS, NULL },
	{ "watch_clock", native_watch_clock, METH_VARARGS, NULL },
	{ "count_losses", native_count_losses, METH_VARARGS, NULL },
	{ 0 },
};

#if PY_MAJOR_VERSION == 2
PyMODINIT_FUNC initnative(void)
{
	Py_InitModule("native", methods);
}
#else
static PyModuleDef_Slot slots[] = {
#ifdef Py_GIL_DISABLED
	{ Py_mod_gil, Py_MOD_GIL_NOT_USED },
#endif
	{ 0 },
};
static struct PyModuleDef definition = { PyModuleDef_HEAD_INIT, .m_name = "native", .m_methods = methods,
					 .m_slots = slots };

PyMODINIT_FUNC PyInit_native(void);
PyMODINIT_FUNC PyInit_native(void)
{
	return PyModuleDef_Init(&definition);
}
#endif

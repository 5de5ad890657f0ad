// A program with CPython inside it, which runs the script that it is given.
#include <Python.h>

#define SOURCE_SIZE 4096

__attribute__((noinline)) static int run_embedded(const char *script, const char *argument)
{
	char source[SOURCE_SIZE];
	snprintf(source, sizeof source,
		 "import sys\nsys.argv = ['%s', '%s']\nexec(compile(open(sys.argv[0]).read(), sys.argv[0], 'exec'))\n",
		 script, argument);
	return PyRun_SimpleString(source) != 0;
}

int main(int argc, char **argv)
{
	Py_Initialize();
	int status = run_embedded(argv[1], argv[2]);
	Py_Finalize();
	return status;
}

// Runs a script in a libpython whose every mapping is executable, as on kernels before 5.8 under an executable stack.
#include <dlfcn.h>
#include <sys/personality.h>

int main(int argc, char **argv)
{
	personality(READ_IMPLIES_EXEC);
	void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
	((void (*)(void))dlsym(library, "Py_Initialize"))();
	return ((int (*)(const char *))dlsym(library, "PyRun_SimpleString"))(argv[2]);
}

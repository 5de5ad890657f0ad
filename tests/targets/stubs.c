// Runs through the PLT and the dynamic linker, the vDSO, libffi's call and closure, and a realigned frame.
#include <ffi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FRAME __attribute__((noinline)) static
#define AFTER_CALL() __asm__ volatile("" ::: "memory")
#define WIDE_ALIGNMENT 64

FRAME void realigned(int size)
{
	_Alignas(WIDE_ALIGNMENT) struct timespec aligned;
	struct timespec variable[size];
	// clock_gettime would retry for ever when stepped, as the kernel keeps updating the clock.
	clock_getres(CLOCK_MONOTONIC, &aligned);
	time(&variable[0].tv_sec);
}

FRAME void callback(ffi_cif *signature, void *result, void **arguments, void *text)
{
	realigned((int)strlen(text)); // even a static program calls this through its PLT
	AFTER_CALL();
}

int main(int argc, char **argv)
{
	ffi_cif signature;
	void *code;
	ffi_closure *closure = ffi_closure_alloc(sizeof *closure, &code);
	if (ffi_prep_cif(&signature, FFI_DEFAULT_ABI, 0, &ffi_type_void, NULL) != FFI_OK ||
	    ffi_prep_closure_loc(closure, &signature, callback, argv[0], code) != FFI_OK)
		return EXIT_FAILURE;
	puts("ready");
	fflush(stdout);
	for (;;)
		ffi_call(&signature, (void (*)(void))code, NULL, NULL);
}

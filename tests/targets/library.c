// A shared library whose two functions can be linked into different executable segments.
#define AFTER_CALL() __asm__ volatile("" ::: "memory")

void library_call(void (*callback)(void));

__attribute__((noinline, section("far_text"))) static void library_far(void (*callback)(void))
{
	callback();
	AFTER_CALL();
}

void library_call(void (*callback)(void))
{
	library_far(callback);
	AFTER_CALL();
}

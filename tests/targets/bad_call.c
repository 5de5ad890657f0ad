// Calls through a null pointer.
void call_nothing(void);

void call_nothing(void)
{
	void (*volatile nothing)(void) = 0;
	nothing(); // NOLINT(clang-analyzer-core.CallAndMessage)
	__asm__ volatile("" ::: "memory");
}

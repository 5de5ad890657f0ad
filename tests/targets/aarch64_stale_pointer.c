// Runs while the kernel's note of its thread pointer is out of date, as a new program does until it first leaves its
// CPU. exec cannot be used to show that, since it is a matter of chance for how long the program stays there.
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define UNMAPPED 4096
#define BRIEF_NS 100000
#define TURNS_BETWEEN_SLEEPS 2000000

// The C library needs the pointer, so it cannot make this call.
static void sleep_with_another_pointer(void)
{
	static const struct timespec brief = { .tv_nsec = BRIEF_NS };
	register const void *duration __asm__("x0") = &brief;
	register void *remainder __asm__("x1") = NULL;
	register long number __asm__("x8") = SYS_nanosleep;
	uint64_t own;
	__asm__ volatile("mrs %1, tpidr_el0; msr tpidr_el0, %4; svc #0; msr tpidr_el0, %1"
			 : "+r"(duration), "=&r"(own)
			 : "r"(remainder), "r"(number), "r"((uint64_t)UNMAPPED)
			 : "memory");
}

void spin_with_stale_pointer(void);

void spin_with_stale_pointer(void)
{
	for (;;) {
		sleep_with_another_pointer();
		for (volatile unsigned turn = 0; turn < TURNS_BETWEEN_SLEEPS; turn++)
			continue;
	}
}

// Compiled into the seeds of the ELF fuzzer. It has inlined calls, an alias, a local function and a mangled name.
int elsewhere(int number);
int total(int count);

static inline int twice(int number)
{
	return elsewhere(number) + elsewhere(-number);
}

static inline int four_times(int number)
{
	return twice(number) * twice(number + 1);
}

__attribute__((noinline)) static int local(int number) __asm__("_ZN4shop5localEi");
static int local(int number)
{
	return four_times(number);
}

int total(int count)
{
	int sum = 0;
	for (int i = 0; i < count; i++) {
		int part = twice(i);
		sum += local(part);
	}
	return sum;
}

int __total(int count) __attribute__((alias("total")));

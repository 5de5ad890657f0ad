// A rank without Python, which spins or sleeps where its argument says.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { HOUR = 3600 };

static volatile int arrived;

static void spin(void)
{
	while (!arrived)
		continue;
}

static void nap(void)
{
	sleep(HOUR);
}

static void rest(void)
{
	sleep(HOUR);
}

int main(int argc, char **argv)
{
	const char *scene = argv[argc - 1];
	void (*function)(void) = !strcmp(scene, "spin") ? spin : !strcmp(scene, "nap") ? nap : rest;
	printf("%d\n", getpid());
	fflush(stdout);
	function(); // calls
	return 0;
}

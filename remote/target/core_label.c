#include "target/core_label.h"

#include "base/util.h"

#include <sys/xattr.h>

// Older versions of systemd count seconds, and newer ones microseconds. As microseconds, this is a time in 1970.
#define MAX_SECONDS UINT32_MAX

static uint64_t read_time(const char *path)
{
	char text[sizeof "18446744073709551615"] = "";
	if (getxattr(path, "user.coredump.timestamp", text, sizeof text - 1) <= 0 || text[strspn(text, "0123456789")])
		return 0;
	uint64_t count = strtoull(text, NULL, 10);
	uint64_t time;
	return __builtin_mul_overflow(count, count <= MAX_SECONDS ? MF_SECOND : MF_MICROSECOND, &time) ? 0 : time;
}

struct mf_core_label mf_read_core_label(const char *path)
{
	struct mf_core_label label = { .time_ns = read_time(path) };
	if (getxattr(path, "user.coredump.hostname", label.host, sizeof label.host - 1) < 0)
		label.host[0] = '\0';
	return label;
}

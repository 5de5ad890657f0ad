// The native half of Foreign.java. It declares the little of JNI that it uses, so as to need no JDK's headers.
#include <stdint.h>
#include <unistd.h>

enum { GET_STATIC_METHOD_ID = 113, CALL_STATIC_VOID_METHOD = 141 };
typedef void *const *const *jni;

void Java_Foreign_relay(jni env, void *class, int32_t depth, uint8_t spins);

void Java_Foreign_relay(jni env, void *class, int32_t depth, uint8_t spins)
{
	void *(*find)(jni, void *, const char *, const char *) = (*env)[GET_STATIC_METHOD_ID];
	void (*call)(jni, void *, void *, ...) = (*env)[CALL_STATIC_VOID_METHOD];
	if (depth)
		call(env, class, find(env, class, "descend", "(I)V"), depth - 1);
	for (;;)
		if (!spins)
			pause();
}

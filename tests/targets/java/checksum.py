"""checksum.py LIBJVM [JVM OPTION]...: Java spends nearly all the time in a JNI library of its own."""

import sys

import jpype

# With its intrinsic, the JVM would not call the library.
jpype.startJVM(*sys.argv[1:], "-XX:+UnlockDiagnosticVMOptions", "-XX:-UseAdler32Intrinsics")
adler, data = jpype.JClass("java.util.zip.Adler32")(), jpype.JByte[10000000]


def check():
    adler.update(data)


check()
print("ready", flush=True)
while True:
    check()

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

// Calls qsort through the foreign function API of JDK 22 and later, and waits in the comparison.
public class Upcall {
    static int compare(MemorySegment left, MemorySegment right) {
        System.out.println("ready");
        return new java.util.Scanner(System.in).nextInt();
    }

    public static void main(String[] arguments) throws Throwable {
        Linker linker = Linker.nativeLinker();
        FunctionDescriptor comparison = FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
        MemorySegment callback = linker.upcallStub(
            MethodHandles.lookup().findStatic(Upcall.class, "compare", comparison.toMethodType()), comparison, Arena.global());
        linker.downcallHandle(linker.defaultLookup().findOrThrow("qsort"),
                              FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
            .invokeExact(Arena.global().allocate(8), 2L, 4L, callback);
    }
}

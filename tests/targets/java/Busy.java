import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.TreeMap;
import java.util.zip.CRC32;

// Busy ROUNDS: spins in short calls of every kind that the JVM has, and is ready after that many rounds.
public class Busy {
    interface Animal { int legs(int count); }
    abstract static class Named implements Animal { abstract int letters(int count); }
    static class Ant extends Named {
        public int legs(int count) { return count + 6; }
        int letters(int count) { return count + 3; }
    }
    static class Bird extends Named {
        public int legs(int count) { return count + 2; }
        int letters(int count) { return count + 4; }
    }
    static class Snake extends Named {
        public int legs(int count) { return count; }
        int letters(int count) { return count + 5; }
    }

    static final Named[] ANIMALS = { new Ant(), new Bird(), new Snake() };
    static final byte[] BYTES = new byte[200];
    static final MethodHandle[] HANDLES = { handle("twice"), handle("descend") };
    // Without them, one hash would take as many instructions as all the rest.
    static final boolean HAS_COMPILERS = !System.getProperty("java.vm.info").contains("interpreted");
    static volatile Object kept;
    static volatile double real = Double.NaN;

    static MethodHandle handle(String name) {
        try {
            return MethodHandles.lookup().findStatic(Busy.class, name, MethodType.methodType(int.class, int.class));
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    static int twice(int number) { return 2 * number; }

    static int descend(int depth) { return depth < 2 ? 1 : descend(depth - 1) + descend(depth - 2); }

    static int dispatch(int total) {
        for (Animal animal : ANIMALS)
            total = animal.legs(total);
        for (Named named : ANIMALS)
            total = named.letters(total);
        return total;
    }

    static long takeMany(long a, long b, long c, long d, long e, long f, long g, long h, double i) {
        return a + b + c + d + e + f + g + h + (long) i;
    }

    static int useIntrinsics(int number, MessageDigest digest) {
        CRC32 checksum = new CRC32();
        checksum.update(Arrays.copyOf(BYTES, 100 + (number & 63)));
        if (HAS_COMPILERS)
            digest.update(BYTES, 0, 64);
        return (int) checksum.getValue() + (int) Math.log(number) + (int) real + (int) (real % 3) + (int) System.nanoTime();
    }

    static synchronized int allocate(int number) {
        TreeMap<String, Object> map = new TreeMap<>();
        map.put(Integer.toString(number & 15), new int[2][number & 3]);
        kept = map;
        return map.firstKey().indexOf("12") + new Object().hashCode() + Runtime.getRuntime().hashCode();
    }

    static final RuntimeException FAILURE = new IllegalStateException();

    static int fail(int depth) {
        if (depth == 0)
            throw FAILURE;
        return fail(depth - 1) + 1;
    }

    static int recover(int round) {
        try {
            return round % 16 == 0 ? fail(3) : 0;
        } catch (IllegalStateException expected) {
            return 1;
        }
    }

    static int playRound(int round, MessageDigest digest) throws Throwable {
        int total = descend(5);
        total += dispatch(total);
        total += (int) takeMany(1, 2, 3, 4, 5, 6, 7, round, real);
        total += useIntrinsics(round, digest);
        total += allocate(round);
        total += recover(round);
        total += (int) HANDLES[round & 1].invokeExact(3);
        return total + (Runtime.getRuntime().totalMemory() > 0 ? 1 : 0);
    }

    public static void main(String[] arguments) throws Throwable {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        long rounds = Long.parseLong(arguments[0]);
        for (long round = 0;; round++) {
            playRound((int) round, digest);
            if (round == rounds)
                System.out.println("ready");
        }
    }
}

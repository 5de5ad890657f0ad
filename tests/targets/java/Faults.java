// Lives on SIGSEGV, by which the JVM finds null references and overflows of the stack. A line of input gets the number
// of rounds so far. A signal that was lost, or sent twice, would make a count wrong or end the JVM.
public class Faults {
    static final int[][] ARRAYS = { new int[1], null };
    static volatile long rounds;

    static int length(int[] array) { return array.length; }

    static int overflow(int depth) { return overflow(depth + 1) + 1; }

    static int countFaults() {
        int faults = 0;
        for (int i = 0; i < 200; i++) {
            try {
                length(ARRAYS[i % 2]);
            } catch (NullPointerException expected) {
                faults++;
            }
        }
        try {
            overflow(0);
        } catch (StackOverflowError expected) {
            faults++;
        }
        return faults;
    }

    public static void main(String[] arguments) throws Exception {
        new Thread(null, () -> {
            while (countFaults() == 101)
                rounds++;
            System.exit(1);
        }, "faulting", 256 << 10).start();
        do
            System.out.println(rounds);
        while (System.in.read() >= 0);
    }
}

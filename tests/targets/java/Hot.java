// Three methods that stay frames of their own, if the JVM is told not to inline.
public class Hot {
    static int inner(int count) {
        int total = 0;
        for (int i = 0; i < count; i++) total = total * 31 + i;
        return total;
    }

    static int middle(int count) {
        return inner(count) + inner(count + 1);
    }

    static int outer(int rounds) {
        int total = 0;
        for (int i = 0; i < rounds; i++) total ^= middle(200);
        return total;
    }

    public static void main(String[] arguments) {
        for (long round = 0;; round++) {
            outer(100);
            // By now nothing is left to compile.
            if (round == 30000) System.out.println("ready");
        }
    }
}

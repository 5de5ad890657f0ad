// Foreign LIBRARY spin|wait: Java and the native code of foreign.c call each other, and stay there at last.
public class Foreign {
    static native void relay(int depth, boolean spins);
    static boolean spins;

    static void descend(int depth) {
        if (depth == 0)
            System.out.println("ready");
        relay(depth, spins);
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        spins = arguments[1].equals("spin");
        descend(2);
    }
}

// Foreign LIBRARY: Java and the native code of foreign.c call each other, and end in a wait there.
public class Foreign {
    static native void relay(int depth);

    static void descend(int depth) {
        if (depth == 0)
            System.out.println("ready");
        relay(depth);
    }

    public static void main(String[] arguments) {
        System.load(arguments[0]);
        descend(2);
    }
}

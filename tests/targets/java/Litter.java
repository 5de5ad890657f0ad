// One thread keeps the collector busy, and another, which allocates nothing, is paused along with it.
public class Litter {
    static final int KEPT_OBJECTS = 1500000; // enough that collections take most of the time in a heap of 128 MB
    static final Object[] KEPT = new Object[KEPT_OBJECTS];
    static volatile long counted;

    static void drop() {
        for (int i = 0; i < KEPT.length; i++) KEPT[i] = new int[4];
    }

    static void count() {
        while (true) counted++;
    }

    public static void main(String[] arguments) {
        drop();
        new Thread(Litter::count).start();
        while (counted == 0)
            Thread.yield();
        System.out.println("ready");
        while (true) drop();
    }
}

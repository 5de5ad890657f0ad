import java.util.concurrent.locks.LockSupport;

// Virtual still|restless: virtual threads that compute after they have parked, while their older frames are in the heap.
public class Virtual {
    static volatile long turns;
    static boolean isRestless;

    static void spin() {
        for (int i = 0; i < 2000 || !isRestless; i++)
            turns++;
    }

    static void descend(int depth) {
        if (depth > 0)
            descend(depth - 1);
        else
            LockSupport.parkNanos(100000);
        spin();
    }

    public static void main(String[] arguments) throws Exception {
        isRestless = arguments[0].equals("restless");
        Runnable task = () -> {
            for (;;)
                descend(20);
        };
        for (int count = isRestless ? 50 : 1; count > 0; count--)
            Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        System.out.println("ready");
        System.in.read();
    }
}

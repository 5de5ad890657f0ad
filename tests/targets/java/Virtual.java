import java.util.concurrent.locks.LockSupport;

// A virtual thread that spins after it has parked, so that its older frames stay in the heap.
public class Virtual {
    static volatile long turns;

    static void spin() {
        for (;;)
            turns++;
    }

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
            return;
        }
        System.out.println("ready");
        LockSupport.parkNanos(1000000);
        spin();
    }

    public static void main(String[] arguments) throws Exception {
        Runnable task = () -> descend(20);
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    }
}

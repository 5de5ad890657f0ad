import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;

// One thread works, one waits for a monitor, and two have nothing to do. shop.py calls it too.
public class Shop {
    static final int ROUNDS_UNTIL_COMPILED = 300;
    static final Object TILL = new Object();
    static final BlockingQueue<Object> ORDERS = new LinkedBlockingQueue<>();
    static volatile long total;

    static void price() {
        for (int i = 0; i < 100000; i++) total = total * 31 + i;
    }

    public static void checkout(int rounds) {
        for (int round = 0; round < rounds; round++)
            price(); // calls price
    }

    static Object takeOrder() throws Exception {
        return ORDERS.take();
    }

    static Object tick() throws Exception {
        Thread.sleep(Long.MAX_VALUE); // sleeps
        return null;
    }

    static Object pay() {
        synchronized (TILL) {
            return null;
        }
    }

    static void startWaiter(String name, Callable<Object> task, Thread.State state) {
        Thread thread = new Thread(new FutureTask<>(task), name);
        thread.start();
        while (thread.getState() != state)
            Thread.yield();
    }

    public static void main(String[] arguments) {
        synchronized (TILL) {
            startWaiter("clerk", Shop::takeOrder, Thread.State.WAITING);
            startWaiter("clock", Shop::tick, Thread.State.TIMED_WAITING);
            startWaiter("customer", Shop::pay, Thread.State.BLOCKED);
            checkout(ROUNDS_UNTIL_COMPILED);
            System.out.println("ready");
            checkout(Integer.MAX_VALUE);
        }
    }
}

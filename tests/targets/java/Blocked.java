import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

// Threads that wait in all sorts of frames. A line of input loads a class, which deoptimises one of those frames.
public class Blocked {
    static class Base { int weight() { return 1; } }
    static class Late extends Base { int weight() { return 2; } }

    static final int CALLS_UNTIL_COMPILED = 30000;
    static final Object HELD = new Object();
    static final CountDownLatch COMPILED = new CountDownLatch(1);
    static Base base = new Base();

    static int park(long time) {
        LockSupport.parkNanos(time);
        return base.weight();
    }

    static int weigh(long time) { return park(time) + base.weight(); }

    static Object parkWhenCompiled() {
        for (int calls = 0;; calls++) {
            LockSupport.unpark(Thread.currentThread());
            weigh(1);
            if (calls == CALLS_UNTIL_COMPILED)
                break;
        }
        COMPILED.countDown();
        for (;;)
            weigh(Long.MAX_VALUE);
    }

    static Object größe() throws Exception {
        Thread.sleep(Long.MAX_VALUE);
        return null;
    }

    public static Object descend(int depth) throws Exception {
        return depth > 0 ? descend(depth - 1) : größe();
    }

    static class Initialiser {
        static final int VALUE = sleep();

        static int sleep() {
            for (;;)
                LockSupport.park();
        }
    }

    static Thread start(String name, Callable<Object> task) {
        Thread thread = new Thread(() -> {
            try {
                task.call();
            } catch (Exception error) {
                throw new AssertionError(error);
            }
        }, name);
        thread.start();
        return thread;
    }

    public static void main(String[] arguments) throws Exception {
        Method method = Blocked.class.getMethod("descend", int.class);
        ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        List<Thread> waiters = new ArrayList<>();
        synchronized (HELD) {
            waiters.add(start("compiled", Blocked::parkWhenCompiled));
            waiters.add(start("reflecting", () -> method.invoke(null, 40)));
            waiters.add(start("initialising", () -> Initialiser.VALUE));
            waiters.add(start("entering", () -> {
                synchronized (HELD) {
                    return null;
                }
            }));
            start("accepting", server::accept);
            COMPILED.await();
            for (Thread waiter : waiters)
                while (waiter.getState() == Thread.State.RUNNABLE)
                    Thread.yield();
            System.out.println("ready");
            while (System.in.read() >= 0)
                System.out.println(Class.forName("Blocked$Late").getDeclaredConstructor().newInstance());
        }
    }
}

import java.util.function.IntUnaryOperator;

// What bridge.py calls through JPype. It calls back from a loop that gets compiled, with two methods inlined.
public class Bridge {
    static int inner(IntUnaryOperator callback, int number) {
        return callback.applyAsInt(number) + 1; // calls Python
    }

    static int middle(IntUnaryOperator callback, int number) {
        return inner(callback, number) + 1; // calls inner
    }

    public static int outer(IntUnaryOperator callback, int count) {
        int total = 0;
        for (int number = 0; number < count; number++)
            total += middle(callback, number); // calls middle
        return total;
    }
}

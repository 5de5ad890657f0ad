import java.util.function.IntUnaryOperator;

// What Reload makes its classes from.
public class GuestN implements IntUnaryOperator {
    static int churn(int number) {
        for (int i = 0; i < 3000; i++)
            number = number * 31 + (number >>> 7);
        return number;
    }

    public int applyAsInt(int calls) {
        int total = 1;
        for (int i = 0; i < calls; i++)
            total += churn(total);
        return total;
    }
}

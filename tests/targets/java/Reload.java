import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.function.IntUnaryOperator;

// Reload CLASSES: loads, runs and unloads classes that differ only in their names, so that methods and compiled code
// take each other's addresses. Guest0 is only ever called by host0, and so on.
public class Reload extends ClassLoader {
    static final int CALLS = 3000;

    static int host0(IntUnaryOperator guest) { return guest.applyAsInt(CALLS); }
    static int host1(IntUnaryOperator guest) { return guest.applyAsInt(CALLS); }
    static int host2(IntUnaryOperator guest) { return guest.applyAsInt(CALLS); }

    IntUnaryOperator load(String template, int number) throws Exception {
        byte[] bytes = template.replace("GuestN", "Guest" + number).getBytes(StandardCharsets.ISO_8859_1);
        return (IntUnaryOperator) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
    }

    public static void main(String[] arguments) throws Exception {
        String template = new String(Files.readAllBytes(Paths.get(arguments[0], "GuestN.class")), StandardCharsets.ISO_8859_1);
        for (int round = 0;; round++) {
            IntUnaryOperator guest = new Reload().load(template, round % 3);
            if (round % 3 == 0)
                host0(guest);
            else if (round % 3 == 1)
                host1(guest);
            else
                host2(guest);
            guest = null;
            System.gc();
            if (round == 3)
                System.out.println("ready");
        }
    }
}

import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import javax.tools.ToolProvider;

// Compile DIRECTORY OPTION...: javac compiles all sources there, again and again.
public class Compile {
    public static void main(String[] arguments) throws Exception {
        List<String> words = new ArrayList<>(Arrays.asList(arguments).subList(1, arguments.length));
        Files.walk(Paths.get(arguments[0])).map(Object::toString).filter(path -> path.endsWith(".java")).forEach(words::add);
        System.out.println("ready");
        ByteArrayOutputStream messages = new ByteArrayOutputStream();
        while (ToolProvider.getSystemJavaCompiler().run(null, null, messages, words.toArray(new String[0])) == 0)
            messages.reset();
        System.err.println(messages);
    }
}

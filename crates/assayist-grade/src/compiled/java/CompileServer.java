package assayist;

import java.io.*;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.*;
import javax.tools.*;

/** Compiles one request after another, in memory. The messages are described in server.rs. */
public final class CompileServer {
    // String concatenation by invokedynamic would add to the start of every run.
    private static final List<String> OPTIONS = List.of("-proc:none", "-nowarn", "-XDstringConcat=inline");

    public static void main(String[] arguments) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager libraries = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        DataInputStream in = new DataInputStream(System.in);
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(System.out));
        while (true) {
            List<JavaFileObject> sources = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) sources.add(source(readText(in), readText(in)));
            Map<String, ByteArrayOutputStream> files = compile(compiler, libraries, sources);
            out.writeInt(files.size());
            for (Map.Entry<String, ByteArrayOutputStream> file : files.entrySet()) {
                writeBytes(out, file.getKey().getBytes(StandardCharsets.UTF_8));
                writeBytes(out, file.getValue().toByteArray());
            }
            out.flush();
        }
    }

    private static Map<String, ByteArrayOutputStream> compile(
            JavaCompiler compiler, JavaFileManager libraries, List<JavaFileObject> sources) throws IOException {
        Map<String, ByteArrayOutputStream> classes = new HashMap<>();
        JavaFileManager inMemory = new ForwardingJavaFileManager<>(libraries) {
            @Override
            public JavaFileObject getJavaFileForOutput(Location at, String name, JavaFileObject.Kind kind, FileObject from) {
                return new SimpleJavaFileObject(URI.create("memory:///output.class"), kind) {
                    @Override
                    public OutputStream openOutputStream() {
                        return classes.computeIfAbsent(name + ".class", file -> new ByteArrayOutputStream());
                    }
                };
            }
        };
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        try (Writer messages = new OutputStreamWriter(errors, StandardCharsets.UTF_8)) {
            try {
                if (compiler.getTask(messages, inMemory, null, OPTIONS, null, sources).call()) return classes;
            } catch (RuntimeException | StackOverflowError | OutOfMemoryError crash) {
                // Code that is nested too deeply, for one.
                messages.write("error: " + crash);
            }
        }
        return Map.of("errors", errors);
    }

    private static JavaFileObject source(String name, String text) {
        return new SimpleJavaFileObject(URI.create("memory:///" + name), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean ignoreErrors) {
                return text;
            }

            /** A public class may have any name. */
            @Override
            public boolean isNameCompatible(String className, Kind kind) {
                return !className.contains("-");
            }
        };
    }

    private static String readText(DataInputStream in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return new String(bytes, StandardCharsets.UTF_8);
    }

    private static void writeBytes(DataOutputStream out, byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }
}

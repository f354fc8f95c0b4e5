import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;
import javax.tools.*;

/**
 * Compiles the folder `server`, and then each folder in `methods` by itself, so that an error stays where it is.
 * A folder has its sources as `*.source`, and gets `classes` and, if it does not compile, `errors`.
 */
public final class Builder {
    private static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();
    private static final List<String> OPTIONS = List.of("-proc:none", "-nowarn", "-parameters", "-implicit:none");
    private static final int MOST_ERRORS = 5;

    /** The arguments are the libraries' class path and the number of threads. */
    public static void main(String[] arguments) throws Exception {
        List<File> libraries = Stream.of(arguments[0].split(File.pathSeparator)).map(File::new).toList();
        build(Path.of("server"), fileManager(libraries));
        List<File> withServer = Stream.concat(libraries.stream(), Stream.of(new File("server/classes"))).toList();
        // Opening the libraries is most of a small compilation, so each thread does it once.
        ThreadLocal<StandardJavaFileManager> files = ThreadLocal.withInitial(() -> fileManager(withServer));
        ExecutorService threads = Executors.newFixedThreadPool(Integer.parseInt(arguments[1]));
        List<Callable<Void>> jobs = new ArrayList<>();
        for (Path folder : list(Path.of("methods"))) {
            jobs.add(() -> {
                build(folder, files.get());
                return null;
            });
        }
        try {
            for (Future<Void> job : threads.invokeAll(jobs)) job.get();
        } finally {
            threads.shutdown();
        }
    }

    private static StandardJavaFileManager fileManager(List<File> classPath) {
        StandardJavaFileManager files = COMPILER.getStandardFileManager(null, Locale.ROOT, StandardCharsets.UTF_8);
        try {
            files.setLocation(StandardLocation.CLASS_PATH, classPath);
            files.setLocation(StandardLocation.SOURCE_PATH, List.of());
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
        return files;
    }

    private static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        }
    }

    private static void build(Path folder, StandardJavaFileManager files) throws IOException {
        List<Source> sources = new ArrayList<>();
        for (Path path : list(folder)) {
            if (path.toString().endsWith(".source")) sources.add(new Source(path));
        }
        files.setLocationFromPaths(StandardLocation.CLASS_OUTPUT, List.of(Files.createDirectory(folder.resolve("classes"))));
        String errors;
        try {
            List<Diagnostic<? extends JavaFileObject>> found = compile(sources, files);
            if (found.stream().filter(Builder::dropEmptyImport).count() > 0) found = compile(sources, files);
            errors = found.stream()
                    .limit(MOST_ERRORS)
                    .map(error -> "line " + error.getLineNumber() + ": " + error.getMessage(Locale.ROOT) + "\n")
                    .collect(Collectors.joining());
        } catch (RuntimeException | StackOverflowError crash) {
            errors = "the compiler gave up: " + crash;
        }
        if (!errors.isEmpty()) Files.write(folder.resolve("errors"), errors.getBytes(StandardCharsets.UTF_8));
    }

    private static List<Diagnostic<? extends JavaFileObject>> compile(List<Source> sources, JavaFileManager files) {
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        COMPILER.getTask(null, files, diagnostics, OPTIONS, null, sources).call();
        return diagnostics.getDiagnostics().stream().filter(found -> found.getKind() == Diagnostic.Kind.ERROR).toList();
    }

    /** `import absent.*;` may be there for another method of the class. One that needs it fails anyway. */
    private static boolean dropEmptyImport(Diagnostic<? extends JavaFileObject> error) {
        if (!error.getCode().equals("compiler.err.doesnt.exist") || !(error.getSource() instanceof Source source)) return false;
        String[] lines = source.text.split("\n", -1);
        int line = (int) error.getLineNumber() - 1;
        if (line < 0 || line >= lines.length || !lines[line].matches("\\s*import [\\w.]+\\*;\\s*")) return false;
        lines[line] = "";
        source.text = String.join("\n", lines);
        return true;
    }

    /** A reply's code blocks have no file names, so any name suits its public class. */
    private static final class Source extends SimpleJavaFileObject {
        String text;

        Source(Path path) throws IOException {
            super(URI.create("source:///" + path.getFileName() + ".java"), Kind.SOURCE);
            text = Files.readString(path);
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return text;
        }

        @Override
        public boolean isNameCompatible(String name, Kind kind) {
            return kind == Kind.SOURCE && !name.equals("module-info") && !name.equals("package-info");
        }
    }
}

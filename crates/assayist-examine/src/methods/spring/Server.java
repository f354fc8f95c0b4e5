package assayist;

import com.example.euler.dto.ResponseDto;
import java.io.*;
import java.lang.reflect.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.Stream;
import org.springframework.boot.*;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.http.HttpMessageConvertersAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.*;
import org.springframework.boot.web.embedded.tomcat.TomcatConnectorCustomizer;
import org.springframework.context.annotation.*;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.*;
import org.springframework.stereotype.Component;
import org.springframework.web.bind.annotation.*;

/** Serves the methods that Builder compiled. Each gets a class loader and an application context of its own. */
@SpringBootConfiguration(proxyBeanMethods = false)
@ImportAutoConfiguration({
    ServletWebServerFactoryAutoConfiguration.class,
    DispatcherServletAutoConfiguration.class,
    WebMvcAutoConfiguration.class,
    HttpMessageConvertersAutoConfiguration.class,
    JacksonAutoConfiguration.class
})
@RestController
public class Server {
    private static final long STACK_BYTES = 256L << 20;
    private static final long THREAD_PATIENCE_MILLISECONDS = 100;

    private static Path methods;

    /** The first argument is the folder of methods; Spring Boot reads the others. */
    public static void main(String[] arguments) throws IOException {
        methods = Path.of(arguments[0]);
        // Taking over the socket on standard input closes standard error too.
        PrintStream harness = new PrintStream(new FileOutputStream("/proc/self/fd/2", true));
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setErr(System.out);
        System.setIn(InputStream.nullInputStream());
        try {
            SpringApplication.run(Server.class, arguments);
        } catch (RuntimeException error) {
            harness.println(NestedExceptionUtils.getMostSpecificCause(error));
            System.exit(1);
        }
    }

    /** Serves on the Unix socket that is standard input. Tomcat opens no path, but needs one to know the socket's kind. */
    @Bean
    static TomcatConnectorCustomizer inheritedSocket() {
        return connector -> {
            connector.setProperty("useInheritedChannel", "true");
            connector.setProperty("unixDomainSocketPath", "inherited");
        };
    }

    /** `X-Spent` asks for a new server, because this method has left something behind that could harm the next. */
    @GetMapping("/api/{folder}/q{number}")
    public ResponseEntity<Object> answer(@PathVariable int folder) throws IOException, InterruptedException {
        Path home = methods.resolve(Integer.toString(folder));
        List<String> target = Files.readAllLines(home.resolve("target"));
        FutureTask<ResponseDto> call = new FutureTask<>(() -> call(home.resolve("classes"), target.get(0), target.get(1)));
        ThreadGroup group = new ThreadGroup("method");
        Thread thread = new Thread(group, call, "method", STACK_BYTES);
        List<Object> before = sharedState();
        thread.start();
        thread.join();
        HttpStatus status = HttpStatus.OK;
        Object body;
        boolean isSpent = hasStragglers(group) || !before.equals(sharedState());
        try {
            body = call.get();
        } catch (ExecutionException failure) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
            status = failure.getCause() instanceof NoSuchMethodException ? HttpStatus.NOT_FOUND : HttpStatus.INTERNAL_SERVER_ERROR;
            body = Map.of("error", cause.toString());
            isSpent |= cause instanceof OutOfMemoryError;
        }
        return ResponseEntity.status(status).header("X-Spent", Boolean.toString(isSpent)).body(body);
    }

    private static ResponseDto call(Path classes, String className, String name) throws Exception {
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()}, Server.class.getClassLoader());
                AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext()) {
            Class<?> service = loader.loadClass(className);
            Method method = service.getDeclaredMethod(name);
            method.setAccessible(true);
            context.setClassLoader(loader);
            // A class without its annotation breaks a rule of the form, and is run all the same.
            context.registerBean(service, definition -> definition.setLazyInit(true));
            for (Class<?> component : components(classes, loader)) {
                if (component != service) context.registerBean(component);
            }
            context.refresh();
            Object bean = Modifier.isStatic(method.getModifiers()) ? null : context.getBean(service);
            long start = System.nanoTime();
            Object result = method.invoke(bean);
            long time = System.nanoTime() - start;
            ResponseDto response = new ResponseDto();
            response.setAnswer(result == null ? null : ((ResponseDto) result).getAnswer());
            response.setTime(time);
            return response;
        }
    }

    private static List<Class<?>> components(Path classes, ClassLoader loader) throws IOException, ClassNotFoundException {
        List<Class<?>> components = new ArrayList<>();
        try (Stream<Path> files = Files.walk(classes)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                Class<?> type = loader.loadClass(classes.relativize(file).toString().replaceFirst("\\.class$", "").replace('/', '.'));
                boolean isConcrete = !Modifier.isAbstract(type.getModifiers());
                if (isConcrete && AnnotatedElementUtils.hasAnnotation(type, Component.class)) components.add(type);
            }
        }
        return components;
    }

    private static List<Object> sharedState() {
        return List.of(Locale.getDefault(), System.out, System.err, System.in);
    }

    private static boolean hasStragglers(ThreadGroup group) throws InterruptedException {
        Thread[] threads = new Thread[group.activeCount() + 1];
        for (Thread thread : Arrays.copyOf(threads, group.enumerate(threads))) {
            if (thread instanceof ForkJoinWorkerThread worker && worker.getPool() == ForkJoinPool.commonPool()) continue;
            thread.join(THREAD_PATIENCE_MILLISECONDS);
            if (thread.isAlive()) return true;
        }
        // Waiting for quiescence would make this thread run the tasks that are left.
        if (!ForkJoinPool.commonPool().isQuiescent()) Thread.sleep(THREAD_PATIENCE_MILLISECONDS);
        return !ForkJoinPool.commonPool().isQuiescent();
    }
}

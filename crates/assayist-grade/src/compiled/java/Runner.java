package assayist;

import java.io.*;
import java.lang.reflect.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Runs tests, calls one of a sample's methods, or answers the tests' calls of it. The files are described in toolchain.rs. */
public final class Runner {
    /** The classes that the task itself declares. */
    private static List<String> declared;

    /** The arguments are `tests`, `serve` or `call`, a class, a method, and the classes that the task declares. */
    public static void main(String[] arguments) throws Exception {
        declared = Arrays.asList(arguments).subList(3, arguments.length);
        int status = 0;
        try {
            if (arguments[0].equals("tests")) runTests(arguments[1], arguments[2]);
            else if (arguments[0].equals("serve")) Wire.serve(Class.forName(arguments[1]), arguments[2]);
            else call(arguments[1], arguments[2]);
        } catch (InvocationTargetException thrown) {
            Throwable cause = thrown.getCause();
            if (cause instanceof AssertionError) write("failure", cause.toString());
            cause.printStackTrace();
            status = 1;
        }
        System.out.flush();
        // Threads that the sample left running do not matter.
        Runtime.getRuntime().halt(status);
    }

    private static void runTests(String owner, String name) throws Exception {
        File file = new File("token");
        String token;
        try (InputStream in = new FileInputStream(file)) {
            token = new String(in.readAllBytes(), StandardCharsets.UTF_8);
        }
        if (!file.delete()) throw new IOException("the token cannot be deleted");
        Class<?> tests = Class.forName(owner);
        Method method = tests.getDeclaredMethod(name, String[].class);
        if (!tests.desiredAssertionStatus()) throw new IllegalStateException("assertions were switched off");
        method.setAccessible(true);
        method.invoke(null, (Object) new String[0]);
        write("proof", token);
    }

    private static void call(String owner, String name) throws Exception {
        Method method = Class.forName(owner).getDeclaredMethod(name);
        method.setAccessible(true);
        Object result = method.invoke(receiverOf(method));
        write("value", method.getReturnType() == void.class ? "" : String.valueOf(result));
    }

    static Object receiverOf(Method method) throws ReflectiveOperationException {
        if (Modifier.isStatic(method.getModifiers())) return null;
        Constructor<?> constructor = method.getDeclaringClass().getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    static void write(String name, String text) throws IOException {
        try (OutputStream out = new FileOutputStream(name)) {
            out.write(text.getBytes(StandardCharsets.UTF_8));
        }
    }

    /** Gives the result back, unless it or a part of it has an `equals` of the sample's own making. */
    public static <T> T plain(T result) {
        if (result == null) return null;
        Class<?> comparer;
        try {
            comparer = result.getClass().getMethod("equals", Object.class).getDeclaringClass();
        } catch (NoSuchMethodException impossible) {
            throw new IllegalStateException(impossible);
        }
        boolean isLibrary = comparer.getClassLoader() == null || comparer.getPackageName().equals("org.javatuples");
        if (Proxy.isProxyClass(comparer) || !(isLibrary || declared.contains(comparer.getName()))) {
            throw new AssertionError("the result has a type of the sample's own making: " + comparer.getName());
        }
        if (result instanceof Iterable) for (Object part : (Iterable<?>) result) plain(part);
        if (result instanceof Object[]) plain(Arrays.asList((Object[]) result));
        if (result instanceof Map) plain(Arrays.asList(((Map<?, ?>) result).keySet(), ((Map<?, ?>) result).values()));
        if (result instanceof Optional) plain(((Optional<?>) result).orElse(null));
        return result;
    }

    // Boxing would change what `==` means.
    public static boolean plain(boolean result) { return result; }
    public static char plain(char result) { return result; }
    public static byte plain(byte result) { return result; }
    public static short plain(short result) { return result; }
    public static int plain(int result) { return result; }
    public static long plain(long result) { return result; }
    public static float plain(float result) { return result; }
    public static double plain(double result) { return result; }
}

package assayist;

import java.io.*;
import java.lang.reflect.*;
import java.math.*;
import java.util.*;
import org.javatuples.*;

/**
 * Carries arguments and results between the tests and the sample. The pipes are described in apart.rs.
 *
 * Each value is a letter for its kind, and then its content. Only the classes that are named here are ever made, so
 * the tests compare with the library's own `equals`. Containers are numbered: one that the tests sent and that comes
 * back is the same object again, with the sample's changes.
 */
public final class Wire {
    private static final Class<?>[] ELEMENTS = {
        boolean.class, char.class, byte.class, short.class, int.class, long.class, float.class, double.class,
        Boolean.class, Character.class, Byte.class, Short.class, Integer.class, Long.class, Float.class, Double.class,
        String.class, BigInteger.class, BigDecimal.class, List.class, ArrayList.class, Object.class,
    };
    private static DataInputStream in;
    private static DataOutputStream out;
    private static boolean isTests;
    private static final Map<Object, Integer> receivers = new IdentityHashMap<>();

    /** The containers of one call, and those of them that the present message has had. */
    private final Map<Object, Integer> numbers = new IdentityHashMap<>();
    private final Map<Integer, Object> containers = new HashMap<>();
    private final Set<Integer> written = new HashSet<>();

    private static void open(String incoming, String outgoing) throws IOException {
        in = new DataInputStream(new BufferedInputStream(new FileInputStream(incoming)));
        out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(outgoing)));
    }

    /** For the tests. The receiver is null for a static method. */
    public static synchronized Object call(Object receiver, Class<?> type, boolean keepsArguments, Object[] arguments) {
        try {
            isTests = true;
            if (in == null) open(".answers", ".calls");
            receivers.putIfAbsent(receiver, receivers.size());
            Wire wire = new Wire();
            out.writeInt(receivers.get(receiver));
            wire.put(arguments);
            out.flush();
            if (keepsArguments) wire.containers.clear();
            wire.get();
            if (in.readBoolean()) return asDeclared(wire.get(), type);
            return Wire.<RuntimeException>raise(exception(in.readUTF(), (String) wire.get()));
        } catch (IOException | ReflectiveOperationException broken) {
            throw end("failure", "the result cannot be read: " + broken);
        }
    }

    /** For the sample: answers calls until there are no more. */
    static void serve(Class<?> owner, String name) throws Exception {
        open(".calls", ".answers");
        Map<Integer, Object> instances = new HashMap<>();
        while (true) {
            int receiver;
            try {
                receiver = in.readInt();
            } catch (EOFException noMore) {
                return;
            }
            Wire wire = new Wire();
            Object[] arguments = (Object[]) wire.get();
            Method method = methodFor(owner, name, arguments);
            if (!instances.containsKey(receiver)) instances.put(receiver, Runner.receiverOf(method));
            Object result = null;
            Exception thrown = null;
            try {
                result = method.invoke(instances.get(receiver), arguments);
            } catch (InvocationTargetException wrapped) {
                if (!(wrapped.getCause() instanceof Exception)) throw wrapped;
                thrown = (Exception) wrapped.getCause();
                thrown.printStackTrace();
            }
            wire.put(arguments);
            out.writeBoolean(thrown == null);
            if (thrown != null) out.writeUTF(libraryClassOf(thrown).getName());
            wire.put(thrown == null ? result : thrown.getMessage());
            System.out.flush();
            out.flush();
        }
    }

    /** Among overloads, the one that fits the arguments most closely. */
    private static Method methodFor(Class<?> owner, String name, Object[] arguments) throws NoSuchMethodException {
        Method best = null;
        int bestFit = -1;
        for (Method method : owner.getDeclaredMethods()) {
            if (!method.getName().equals(name) || method.getParameterCount() != arguments.length) continue;
            int fit = 0;
            for (int index = 0; index < arguments.length; index++) {
                Class<?> type = method.getParameterTypes()[index];
                if (type.isPrimitive()) type = Array.get(Array.newInstance(type, 1), 0).getClass();
                if (type.isInstance(arguments[index])) fit += type == Object.class ? 1 : 2;
            }
            if (fit > bestFit) {
                best = method;
                bestFit = fit;
            }
        }
        if (best == null) throw new NoSuchMethodException(name);
        best.setAccessible(true);
        return best;
    }

    private static Class<?> libraryClassOf(Exception thrown) {
        Class<?> type = thrown.getClass();
        while (!type.getName().startsWith("java.") || constructorOf(type) == null) type = type.getSuperclass();
        return type;
    }

    private static Constructor<?> constructorOf(Class<?> exception) {
        try {
            return exception.getConstructor(String.class);
        } catch (NoSuchMethodException absent) {
            return null;
        }
    }

    private static Exception exception(String name, String message) throws ReflectiveOperationException {
        Class<?> type = Class.forName(name, false, null);
        if (!Exception.class.isAssignableFrom(type)) throw mismatch();
        return (Exception) type.getConstructor(String.class).newInstance(message);
    }

    @SuppressWarnings("unchecked")
    private static <T extends Throwable> Object raise(Throwable thrown) throws T {
        throw (T) thrown;
    }

    /** The sample's signature need not be the task's. */
    private static Object asDeclared(Object result, Class<?> type) {
        if (type == void.class || result == null || type.isInstance(result)) return result;
        if (result instanceof List && type == ArrayList.class) return new ArrayList<>((List<?>) result);
        if (result instanceof Map && type == HashMap.class) return new LinkedHashMap<>((Map<?, ?>) result);
        if (result instanceof Set && type == HashSet.class) return new LinkedHashSet<>((Set<?>) result);
        if (!type.isPrimitive()) throw mismatch();
        if (!(result instanceof Number)) return result;
        Number number = (Number) result;
        if (type == double.class) return number.doubleValue();
        if (type == float.class) return number.floatValue();
        if (number.longValue() != number.doubleValue()) throw mismatch();
        if (type == long.class) return number.longValue();
        if (type == int.class && number.intValue() == number.longValue()) return number.intValue();
        return result;
    }

    private static Error mismatch() {
        return end("failure", "the result does not have the type that the task declares");
    }

    /** Halts, since the tests could catch anything that is thrown. */
    private static Error end(String report, String text) {
        try {
            Runner.write(report, text);
        } catch (IOException full) {
            full.printStackTrace();
        }
        Runtime.getRuntime().halt(1);
        return new Error();
    }

    private void put(Object value) throws IOException {
        if (value == null) out.write('0');
        else if (value instanceof Boolean) putNumber('Z', (Boolean) value ? 1 : 0);
        else if (value instanceof Character) putNumber('C', (Character) value);
        else if (value instanceof Byte) putNumber('B', (Byte) value);
        else if (value instanceof Short) putNumber('S', (Short) value);
        else if (value instanceof Integer) putNumber('I', (Integer) value);
        else if (value instanceof Long) putNumber('J', (Long) value);
        else if (value instanceof Float) putNumber('F', Float.floatToRawIntBits((Float) value));
        else if (value instanceof Double) putNumber('D', Double.doubleToRawLongBits((Double) value));
        // Some tests compare strings with ==, which holds for a literal.
        else if (value instanceof String) putText(new String((String) value).intern() == value ? '\'' : '"', value);
        else if (value instanceof BigInteger) putText('N', value);
        else if (value instanceof BigDecimal) putText('.', value);
        else if (value instanceof Optional) putParts('?', Collections.singleton(((Optional<?>) value).orElse(null)));
        else if (value instanceof Pair) putParts('2', ((Pair<?, ?>) value).toList());
        else if (value instanceof Triplet) putParts('3', ((Triplet<?, ?, ?>) value).toList());
        else if (value instanceof Collection || value instanceof Map || value.getClass().isArray()) putContainer(value);
        else if (isTests) throw end("unsent", "a value of " + value.getClass());
        else out.write('!');
    }

    private void putNumber(char kind, long number) throws IOException {
        out.write(kind);
        out.writeLong(number);
    }

    private void putText(char kind, Object value) throws IOException {
        putNumber(kind, value.toString().length());
        out.writeChars(value.toString());
    }

    private void putParts(char kind, Collection<?> parts) throws IOException {
        out.write(kind);
        for (Object part : parts) put(part);
    }

    private void putContainer(Object container) throws IOException {
        numbers.putIfAbsent(container, numbers.size());
        int number = numbers.get(container);
        containers.put(number, container);
        if (!written.add(number)) {
            putNumber('=', number);
            return;
        }
        List<Object> items = itemsOf(container);
        putNumber('[', number);
        out.writeUTF(kindOf(container));
        out.writeInt(items.size());
        for (Object item : items) put(item);
    }

    /** A map's keys and values take turns. */
    private static List<Object> itemsOf(Object container) {
        if (container instanceof Collection) return new ArrayList<>((Collection<?>) container);
        List<Object> items = new ArrayList<>();
        if (container instanceof Map) {
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) container).entrySet()) Collections.addAll(items, entry.getKey(), entry.getValue());
        } else {
            for (int index = 0; index < Array.getLength(container); index++) items.add(Array.get(container, index));
        }
        return items;
    }

    /** What decides how a container behaves: its order, and whether it can be changed. */
    private static String kindOf(Object container) {
        String name = container.getClass().getName();
        if (container.getClass().isArray()) return name;
        boolean isFrozen = name.startsWith("java.util.ImmutableCollections") || name.startsWith("java.util.Collections$");
        if (container instanceof Map) {
            if (container instanceof TreeMap && ((TreeMap<?, ?>) container).comparator() == null) return "TreeMap";
            return isFrozen ? "frozen Map" : name.equals("java.util.HashMap") ? "HashMap" : "LinkedHashMap";
        }
        if (container instanceof Set) {
            if (container instanceof TreeSet && ((TreeSet<?>) container).comparator() == null) return "TreeSet";
            return isFrozen ? "frozen Set" : name.equals("java.util.HashSet") ? "HashSet" : "LinkedHashSet";
        }
        if (!(container instanceof List)) return "ArrayDeque";
        if (name.equals("java.util.Arrays$ArrayList")) return "fixed List";
        return isFrozen ? "frozen List" : container instanceof LinkedList ? "LinkedList" : "ArrayList";
    }

    private Object get() throws IOException {
        int kind = in.readByte();
        switch (kind) {
            case '0': return null;
            case 'Z': return in.readLong() != 0;
            case 'C': return (char) in.readLong();
            case 'B': return (byte) in.readLong();
            case 'S': return (short) in.readLong();
            case 'I': return (int) in.readLong();
            case 'J': return in.readLong();
            case 'F': return Float.intBitsToFloat((int) in.readLong());
            case 'D': return Double.longBitsToDouble(in.readLong());
            case '"': return getText();
            case '\'': return getText().intern();
            case 'N': return new BigInteger(getText());
            case '.': return new BigDecimal(getText());
            case '?': return Optional.ofNullable(get());
            case '2': return Pair.with(get(), get());
            case '3': return Triplet.with(get(), get(), get());
            case '=': return containers.get((int) in.readLong());
            case '[': return getContainer((int) in.readLong(), in.readUTF());
            default: throw mismatch();
        }
    }

    private String getText() throws IOException {
        char[] text = new char[(int) in.readLong()];
        for (int index = 0; index < text.length; index++) text[index] = in.readChar();
        return new String(text);
    }

    private Object getContainer(int number, String kind) throws IOException {
        List<Object> items = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) items.add(get());
        Object container = containers.get(number);
        if (container == null) container = make(kind, items);
        else if (!kindOf(container).startsWith("frozen")) fill(container, items);
        containers.put(number, container);
        numbers.put(container, number);
        return container;
    }

    private static Object make(String kind, List<Object> items) {
        switch (kind) {
            case "ArrayList": return items;
            case "fixed List": return Arrays.asList(items.toArray());
            case "frozen List": return Collections.unmodifiableList(items);
            case "LinkedList": return new LinkedList<>(items);
            case "ArrayDeque": return new ArrayDeque<>(items);
            case "HashSet": return new HashSet<>(items);
            case "LinkedHashSet": return new LinkedHashSet<>(items);
            case "TreeSet": return new TreeSet<>(items);
            case "frozen Set": return Collections.unmodifiableSet(new LinkedHashSet<>(items));
            case "HashMap": return fill(new HashMap<>(), items);
            case "LinkedHashMap": return fill(new LinkedHashMap<>(), items);
            case "TreeMap": return fill(new TreeMap<>(), items);
            case "frozen Map": return Collections.unmodifiableMap(fill(new LinkedHashMap<>(), items));
            default: return fill(Array.newInstance(elementOf(kind), items.size()), items);
        }
    }

    /** The class of the elements of the array class of this name. */
    private static Class<?> elementOf(String name) {
        if (name.startsWith("[[")) return Array.newInstance(elementOf(name.substring(1)), 0).getClass();
        for (Class<?> element : ELEMENTS) if (Array.newInstance(element, 0).getClass().getName().equals(name)) return element;
        return Object.class;
    }

    @SuppressWarnings("unchecked")
    private static <T> T fill(T container, List<Object> items) {
        if (container instanceof Map) {
            Map<Object, Object> map = (Map<Object, Object>) container;
            map.clear();
            for (int index = 0; index < items.size(); index += 2) map.put(items.get(index), items.get(index + 1));
        } else if (container instanceof List && ((List<?>) container).size() == items.size()) {
            Collections.copy((List<Object>) container, items);
        } else if (container instanceof Collection) {
            ((Collection<Object>) container).clear();
            ((Collection<Object>) container).addAll(items);
        } else {
            for (int index = 0; index < items.size(); index++) Array.set(container, index, items.get(index));
        }
        return container;
    }
}

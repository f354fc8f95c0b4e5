package org.javatuples;

import java.util.*;

/** Stands in for the class of javatuples, which MultiPL-E's tasks import. */
public final class Triplet<A, B, C> implements Iterable<Object> {
    private final Pair<A, B> start;
    private final C third;

    public Triplet(A first, B second, C third) {
        this.start = Pair.with(first, second);
        this.third = third;
    }

    public static <A, B, C> Triplet<A, B, C> with(A first, B second, C third) { return new Triplet<>(first, second, third); }
    public A getValue0() { return start.getValue0(); }
    public B getValue1() { return start.getValue1(); }
    public C getValue2() { return third; }
    public Object getValue(int index) { return toList().get(index); }
    public int getSize() { return 3; }
    public List<Object> toList() { return Arrays.asList(getValue0(), getValue1(), third); }

    @Override public Iterator<Object> iterator() { return toList().iterator(); }
    @Override public boolean equals(Object other) { return other instanceof Triplet && toList().equals(((Triplet<?, ?, ?>) other).toList()); }
    @Override public int hashCode() { return toList().hashCode(); }
    @Override public String toString() { return toList().toString(); }
}

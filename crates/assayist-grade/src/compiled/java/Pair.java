package org.javatuples;

import java.util.*;

/** Stands in for the class of javatuples, which MultiPL-E's tasks import. */
public final class Pair<A, B> implements Iterable<Object>, Comparable<Pair<A, B>> {
    private final A first;
    private final B second;

    public Pair(A first, B second) {
        this.first = first;
        this.second = second;
    }

    public static <A, B> Pair<A, B> with(A first, B second) { return new Pair<>(first, second); }
    public A getValue0() { return first; }
    public B getValue1() { return second; }
    public Object getValue(int index) { return toList().get(index); }
    public <X> Pair<X, B> setAt0(X value) { return with(value, second); }
    public <X> Pair<A, X> setAt1(X value) { return with(first, value); }
    public int getSize() { return 2; }
    public List<Object> toList() { return Arrays.asList(first, second); }

    @Override public Iterator<Object> iterator() { return toList().iterator(); }
    @Override public boolean equals(Object other) { return other instanceof Pair && toList().equals(((Pair<?, ?>) other).toList()); }
    @Override public int hashCode() { return toList().hashCode(); }
    @Override public String toString() { return toList().toString(); }

    @Override
    @SuppressWarnings("unchecked")
    public int compareTo(Pair<A, B> other) {
        int order = ((Comparable<A>) first).compareTo(other.first);
        return order != 0 ? order : ((Comparable<B>) second).compareTo(other.second);
    }
}

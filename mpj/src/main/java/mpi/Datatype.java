package mpi;

import io.gatun.core.GatunException;
import io.gatun.mpj.Bounds;
import io.gatun.mpj.Element;
import java.util.Arrays;
import java.util.function.Supplier;

/**
 * Which elements of an array make one item of a message. Sizes, bounds, strides and displacements all count array
 * elements, never bytes. Immutable, and usable without {@link #Commit()}.
 */
public final class Datatype {
    /** MPJ Express's number for the type of the elements. */
    public final int baseType;

    final Element element;
    final io.gatun.core.data.Datatype layout;
    private final Bounds bounds;
    private final int size;
    private final String name;

    /** One element. */
    Datatype(Element element) {
        this("MPI." + element, element, element.layout, Bounds.ELEMENT);
    }

    private Datatype(String name, Element element, io.gatun.core.data.Datatype layout, Bounds bounds) {
        long lower = bounds.lower() << element.shift;
        long extent = (long) Math.toIntExact(bounds.extent()) << element.shift;
        this.layout =
                layout.lowerBound() == lower && layout.extent() == extent ? layout : layout.resized(lower, extent);
        this.name = name;
        this.element = element;
        this.bounds = bounds;
        size = Math.toIntExact(layout.size() >> element.shift);
        baseType = element.code();
    }

    static Datatype marker(boolean lower) {
        return new Datatype(
                lower ? "MPI.LB" : "MPI.UB",
                Element.UNDEFINED,
                Element.UNDEFINED.layout.contiguous(0),
                new Bounds(0, 0, lower, !lower));
    }

    /** A value and its index. */
    static Datatype pair(Element element) {
        return new Datatype(
                "MPI." + element + "2", element, element.layout.contiguous(2), Bounds.ELEMENT.repeated(0, 2, 1));
    }

    static Datatype given(Datatype type) {
        return MPIException.ifNull(type, "the datatype");
    }

    public static Datatype Contiguous(int count, Datatype oldtype) {
        return strided("Contiguous", 1, count, 0, given(oldtype));
    }

    /** The stride counts extents of {@code oldtype}. */
    public static Datatype Vector(int count, int blocklength, int stride, Datatype oldtype) {
        return strided(
                "Vector", count, blocklength, (long) stride * given(oldtype).Extent(), oldtype);
    }

    /** The stride counts array elements. */
    public static Datatype Hvector(int count, int blocklength, int stride, Datatype oldtype) {
        return strided("Hvector", count, blocklength, stride, given(oldtype));
    }

    /** The displacements count extents of {@code oldtype}. */
    public static Datatype Indexed(int[] blocklengths, int[] displacements, Datatype oldtype) {
        return blocks("Indexed", blocklengths, displacements, given(oldtype).Extent(), repeat(oldtype, blocklengths));
    }

    /** The displacements count array elements. */
    public static Datatype Hindexed(int[] blocklengths, int[] displacements, Datatype oldtype) {
        return blocks("Hindexed", blocklengths, displacements, 1, repeat(given(oldtype), blocklengths));
    }

    /** All types are of one kind of element, or are {@link MPI#LB} or {@link MPI#UB}. */
    public static Datatype Struct(int[] blocklengths, int[] displacements, Datatype[] types) {
        return blocks("Struct", blocklengths, displacements, 1, MPIException.ifNull(types, "the array of types"));
    }

    private static Datatype[] repeat(Datatype type, int[] lengths) {
        Datatype[] types = new Datatype[MPIException.ifNull(lengths, "the array of block lengths").length];
        Arrays.fill(types, type);
        return types;
    }

    private static Datatype strided(String kind, int count, int length, long stride, Datatype old) {
        return derive(kind, () -> {
            var layout = old.layout.vector(count, length, Math.multiplyExact(stride, 1 << old.element.shift));
            Bounds bounds = old.bounds.repeated(0, length, old.Extent()).repeated(0, count, stride);
            return new Datatype("a " + kind + " of " + old.element, old.element, layout, bounds);
        });
    }

    private static Datatype blocks(String kind, int[] lengths, int[] displacements, long unit, Datatype[] types) {
        int count = MPIException.ifNull(lengths, "the array of block lengths").length;
        if (MPIException.ifNull(displacements, "the array of displacements").length < count || types.length < count) {
            throw new MPIException("%s has %d block lengths, but %d displacements and %d types"
                    .formatted(kind, count, displacements.length, types.length));
        }
        Element element = commonElement(Arrays.copyOf(types, count));
        return derive(kind, () -> {
            long[] counts = new long[count];
            long[] offsets = new long[count];
            var layouts = new io.gatun.core.data.Datatype[count];
            Bounds bounds = Bounds.EMPTY;
            for (int i = 0; i < count; i++) {
                long start = displacements[i] * unit;
                counts[i] = lengths[i];
                offsets[i] = start << element.shift;
                layouts[i] = types[i].layout;
                bounds = bounds.union(types[i].bounds.repeated(start, lengths[i], types[i].Extent()));
            }
            var layout = io.gatun.core.data.Datatype.struct(counts, offsets, layouts);
            return new Datatype("a " + kind + " of " + element, element, layout, bounds);
        });
    }

    private static Element commonElement(Datatype[] types) {
        Element common = Element.UNDEFINED;
        for (Datatype type : types) {
            if (common == Element.UNDEFINED) {
                common = given(type).element;
            } else if (given(type).element != common && type.element != Element.UNDEFINED) {
                throw new MPIException("a Struct describes one array, so it cannot mix " + common + " and " + type);
            }
        }
        return common;
    }

    private static Datatype derive(String kind, Supplier<Datatype> work) {
        try {
            return work.get();
        } catch (ArithmeticException e) {
            throw new MPIException("this " + kind + " spans more elements than an array can have");
        } catch (GatunException e) {
            throw new MPIException(e);
        }
    }

    /** How many array elements before the offset {@code count} items can touch. */
    int reachBelow(long count) {
        return Math.clamp(-layout.spanStart(count) >> element.shift, 0, Integer.MAX_VALUE);
    }

    /** How many array elements from the offset on {@code count} items can touch. */
    int reachAbove(long count) {
        return Math.clamp(layout.spanEnd(count) >> element.shift, 0, Integer.MAX_VALUE);
    }

    public int Size() {
        return size;
    }

    public int Extent() {
        return (int) bounds.extent();
    }

    public int Lb() {
        return (int) bounds.lower();
    }

    public int Ub() {
        return (int) bounds.upper();
    }

    public int getType() {
        return baseType;
    }

    /** The bytes of one item; 0 for objects, whose size is not known beforehand. */
    public int getByteSize() {
        return element == Element.OBJECT ? 0 : Math.clamp(layout.size(), 0, Integer.MAX_VALUE);
    }

    /** Does nothing: a datatype is ready when it is made. */
    public void Commit() {}

    /** Does nothing: the collector frees a datatype. */
    public void free() {}

    /** As {@link #free()}. */
    @Override
    @SuppressWarnings({"removal", "Finalize"}) // Programs call it, and the JVM ignores an empty one.
    public void finalize() {}

    @Override
    public String toString() {
        return name;
    }
}

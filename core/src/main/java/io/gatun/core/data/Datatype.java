package io.gatun.core.data;

import io.gatun.bindings.linux.MemoryCopy;
import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How elements lie in memory. A message is the packed stream of its elements' bytes, in native byte order. Bounds and
 * extents follow MPI's rules; all offsets and strides are in bytes. Immutable, and there is nothing to commit or free.
 */
public final class Datatype {
    public static final Datatype BYTE = scalar(Basic.BYTE, 1);
    public static final Datatype UNSIGNED_BYTE = scalar(Basic.UNSIGNED_BYTE, 1);
    public static final Datatype BOOLEAN = scalar(Basic.BOOLEAN, 1);
    public static final Datatype CHAR = scalar(Basic.CHAR, 2);
    public static final Datatype SHORT = scalar(Basic.SHORT, 2);
    public static final Datatype INT = scalar(Basic.INT, 4);
    public static final Datatype LONG = scalar(Basic.LONG, 8);
    public static final Datatype FLOAT = scalar(Basic.FLOAT, 4);
    public static final Datatype DOUBLE = scalar(Basic.DOUBLE, 8);
    public static final Datatype FLOAT_COMPLEX = scalar(Basic.FLOAT_COMPLEX, 4);
    public static final Datatype DOUBLE_COMPLEX = scalar(Basic.DOUBLE_COMPLEX, 8);

    // A value and an int index, aligned and padded like a C struct.
    public static final Datatype SHORT_INT = pair(Basic.SHORT_INT, SHORT);
    public static final Datatype INT_INT = pair(Basic.INT_INT, INT);
    public static final Datatype LONG_INT = pair(Basic.LONG_INT, LONG);
    public static final Datatype FLOAT_INT = pair(Basic.FLOAT_INT, FLOAT);
    public static final Datatype DOUBLE_INT = pair(Basic.DOUBLE_INT, DOUBLE);

    /** Receives the pieces of memory that a stretch of a packed stream lies in. It runs on the caller's thread. */
    @FunctionalInterface
    public interface RunVisitor {
        void visit(long offset, long bytes);
    }

    private final long size;
    private final long extent;
    private final boolean contiguous;
    private final boolean swapped;
    private final @Nullable Basic basic;
    private final String name;
    private final Bounds bounds;
    private final Layout layout;
    private final @Nullable Parts parts;

    // Racy but harmless: every field that matters is final.
    private @Nullable Datatype otherOrder;

    private Datatype(
            String name, @Nullable Basic basic, Bounds bounds, Layout layout, @Nullable Parts parts, boolean swapped) {
        this.name = name;
        this.basic = basic;
        this.bounds = bounds;
        this.layout = layout;
        this.parts = parts;
        this.swapped = swapped;
        size = layout.size;
        extent = Math.subtractExact(bounds.upper(), bounds.lower());
        contiguous = layout instanceof Run run && run.isPlain() && run.offset == 0 && size == extent;
    }

    private static Datatype scalar(Basic basic, int width) {
        return new Datatype(basic.name(), basic, Bounds.of(basic.size(), width), Run.plain(basic.size()), null, false);
    }

    private static Datatype pair(Basic basic, Datatype value) {
        long[] offsets = {0, Math.max(value.size, INT.size)};
        Parts parts = new Parts(offsets, new long[] {1, 1}, new Datatype[] {value, INT}, 1, 0);
        return new Datatype(basic.name(), basic, parts.bounds(), parts.layout(), parts, false);
    }

    private static Datatype derive(String name, Parts parts) {
        try {
            return new Datatype(name, parts.basic(), parts.bounds(), parts.layout(), parts, false);
        } catch (ArithmeticException e) {
            throw new GatunException(Kind.TYPE, "the size or extent of this " + name + " overflows a long", e);
        }
    }

    /** The predefined type of one kind of value. */
    public static Datatype of(Basic basic) {
        return switch (basic) {
            case BYTE -> BYTE;
            case UNSIGNED_BYTE -> UNSIGNED_BYTE;
            case BOOLEAN -> BOOLEAN;
            case CHAR -> CHAR;
            case SHORT -> SHORT;
            case INT -> INT;
            case LONG -> LONG;
            case FLOAT -> FLOAT;
            case DOUBLE -> DOUBLE;
            case FLOAT_COMPLEX -> FLOAT_COMPLEX;
            case DOUBLE_COMPLEX -> DOUBLE_COMPLEX;
            case SHORT_INT -> SHORT_INT;
            case INT_INT -> INT_INT;
            case LONG_INT -> LONG_INT;
            case FLOAT_INT -> FLOAT_INT;
            case DOUBLE_INT -> DOUBLE_INT;
        };
    }

    /** Blocks of different types: block {@code i} is {@code counts[i]} of {@code types[i]} at {@code offsets[i]}. */
    public static Datatype struct(long[] counts, long[] offsets, Datatype[] types) {
        return derive("struct", new Parts(offsets.clone(), counts.clone(), types.clone(), 1, 0));
    }

    /** {@code count} of this type in a row. */
    public Datatype contiguous(long count) {
        return derive("contiguous(" + count + " " + name + ")", Parts.repeating(this, count, 1, 0));
    }

    /** {@code blocks} blocks of {@code count} elements each, whose starts are {@code stride} bytes apart. */
    public Datatype vector(long blocks, long count, long stride) {
        return derive(
                "vector(" + blocks + " x " + count + " " + name + ")", Parts.repeating(this, count, blocks, stride));
    }

    /** Blocks of this type: block {@code i} is {@code counts[i]} elements at byte {@code offsets[i]}. */
    public Datatype indexed(long[] counts, long[] offsets) {
        Datatype[] types = new Datatype[counts.length];
        Arrays.fill(types, this);
        return derive("indexed(" + name + ")", new Parts(offsets.clone(), counts.clone(), types, 1, 0));
    }

    /** The same data with another lower bound and extent, which types built from it inherit without padding. */
    public Datatype resized(long lowerBound, long extent) {
        Parts whole = Parts.repeating(this, 1, 1, 0);
        return new Datatype("resized(" + name + ")", basic, bounds.resized(lowerBound, extent), layout, whole, false);
    }

    /** This type for memory that holds each primitive in the other byte order. The packed stream is the same. */
    public Datatype byteSwapped() {
        Datatype other = otherOrder;
        if (other == null) {
            Parts turned = parts == null ? null : parts.byteSwapped();
            Layout turnedLayout = turned != null ? turned.layout() : new Run(0, size, swapped ? 1 : bounds.alignment());
            other = new Datatype(name, basic, bounds, turnedLayout, turned, !swapped);
            other.otherOrder = this;
            otherOrder = other;
        }
        return other;
    }

    /** The type that this one is the {@link #byteSwapped()} view of, or else this one. */
    public Datatype inNativeOrder() {
        return swapped ? byteSwapped() : this;
    }

    /** Whether any of its values is wider than a byte. */
    public boolean hasByteOrder() {
        return bounds.alignment() > 1;
    }

    /** The one kind of value that the packed stream is an array of, or null if there are several kinds or none. */
    public @Nullable Basic basic() {
        return basic;
    }

    /** The bytes that one element adds to a message. */
    public long size() {
        return size;
    }

    /** The distance in bytes from one element to the next. */
    public long extent() {
        return extent;
    }

    /** The offset in bytes of element number {@code index}, which may be negative. */
    public long offsetOf(long index) {
        try {
            return Math.multiplyExact(index, extent);
        } catch (ArithmeticException e) {
            throw new GatunException(Kind.ARGUMENT, "the offset of element " + index + " of " + name + " overflows", e);
        }
    }

    public long lowerBound() {
        return bounds.lower();
    }

    /** The offset of an element's lowest byte, whatever its bounds say. */
    public long trueLowerBound() {
        return bounds.first();
    }

    /** The distance from an element's lowest byte to just past its highest. */
    public long trueExtent() {
        return bounds.end() - bounds.first();
    }

    /** The offset of the lowest byte that {@code count} elements touch; it can be negative. */
    public long spanStart(long count) {
        return count == 0 || size == 0 ? 0 : Math.addExact(bounds.first(), Math.min(0, lastElement(count)));
    }

    /** The offset just past the highest byte that {@code count} elements touch. */
    public long spanEnd(long count) {
        return count == 0 || size == 0 ? 0 : Math.addExact(bounds.end(), Math.max(0, lastElement(count)));
    }

    private long lastElement(long count) {
        return Math.multiplyExact(count - 1, extent);
    }

    /** Whether any number of elements are, byte for byte, their own packed stream, starting at the buffer's offset. */
    public boolean isContiguous() {
        return contiguous;
    }

    /** How many values the first {@code bytes} of a packed stream hold, or -1 if they end inside one. A pair is two. */
    public long valuesIn(long bytes) {
        if (bytes == 0 || size == 0) {
            return 0;
        }
        if (parts == null) {
            return bytes % size == 0 ? bytes / size : -1;
        }
        return parts.valuesIn(bytes);
    }

    /** The packed size of the first {@code values} values: the reverse of {@link #valuesIn}. */
    public long bytesOfValues(long values) {
        if (values < 0) {
            throw new GatunException(Kind.COUNT, "the count " + values + " is negative");
        }
        return parts == null || size == 0 ? values * size : parts.bytesOfValues(values);
    }

    /** Checks that {@code count} elements at {@code offset} lie inside {@code data}, and returns their packed size. */
    public long checkFits(MemorySegment data, long offset, long count) {
        long bytes = count * size;
        if (contiguous && ((count | size) >>> 31) == 0 && offset >= 0 && bytes <= data.byteSize() - offset) {
            return bytes;
        }
        return checkSpan(data.byteSize(), offset, count);
    }

    private long checkSpan(long capacity, long offset, long count) {
        if (count < 0) {
            throw new GatunException(Kind.COUNT, "the count " + count + " is negative");
        }
        String need;
        try {
            long start = Math.addExact(offset, spanStart(count));
            long end = Math.addExact(offset, spanEnd(count));
            if (start >= 0 && end <= capacity) {
                return Math.multiplyExact(count, size);
            }
            need = "bytes " + start + " to " + end;
        } catch (ArithmeticException e) {
            need = "more bytes than a long can count";
        }
        throw new GatunException(
                Kind.BUFFER,
                "a count of %d %s at offset %d does not fit a buffer of %d bytes: it needs %s"
                        .formatted(count, name, offset, capacity, need));
    }

    /** Copies {@code bytes} of the packed stream of the elements at {@code offset}, from any {@code position} on. */
    public void pack(MemorySegment data, long offset, long position, MemorySegment to, long toOffset, long bytes) {
        if (contiguous) {
            MemoryCopy.copy(data, offset + position, to, toOffset, bytes);
        } else {
            gather(data, offset, position, to, toOffset, bytes);
        }
    }

    /** Small stores to a link's memory would each fetch a line from the reader's core, and one long copy does not. */
    private void gather(MemorySegment data, long offset, long position, MemorySegment to, long toOffset, long bytes) {
        boolean relayed = bytes >= MemoryCopy.LEAST_FOR_LIBC && RawMemory.isAll(to);
        MemorySegment relay = relayed ? MemoryCopy.relay() : null;
        if (relay == null) {
            layout.moveRange(Mover.of(true, data, to), data, offset, extent, position, to, toOffset, bytes);
            return;
        }
        for (long done = 0; done < bytes; done += relay.byteSize()) {
            long piece = Math.min(relay.byteSize(), bytes - done);
            layout.moveRange(Mover.of(true, data, relay), data, offset, extent, position + done, relay, 0, piece);
            MemoryCopy.copy(relay, 0, to, toOffset + done, piece);
        }
    }

    /** The reverse of {@link #pack}. Pieces may start and end inside an element. */
    public void unpack(
            MemorySegment data, long offset, long position, MemorySegment from, long fromOffset, long bytes) {
        if (contiguous) {
            MemoryCopy.copyToOwn(from, fromOffset, data, offset + position, bytes);
        } else {
            layout.moveRange(Mover.of(false, data, from), data, offset, extent, position, from, fromOffset, bytes);
        }
    }

    /** Reports, in stream order, the memory that {@link #pack} would read. Neighbouring runs may touch. */
    public void forEachRun(long offset, long position, long bytes, RunVisitor visitor) {
        if (contiguous && bytes > 0) {
            visitor.visit(offset + position, bytes);
        } else {
            layout.visitRange(offset, extent, position, bytes, visitor);
        }
    }

    Bounds bounds() {
        return bounds;
    }

    /** Only for a derived type. */
    Parts parts() {
        return Objects.requireNonNull(parts);
    }

    Layout layout() {
        return layout;
    }

    @Override
    public String toString() {
        return name;
    }
}

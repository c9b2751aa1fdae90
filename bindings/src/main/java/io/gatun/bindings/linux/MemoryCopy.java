package io.gatun.bindings.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Objects;

/**
 * {@link MemorySegment#copy}, with the same checks, tuned for memory that another core reads. Any thread may call.
 *
 * <p>The JVM's copy loop fetches each cache line before it overwrites it. The C library's string instruction does not,
 * which is more than twice as fast when another core holds the line.
 *
 * <p>A test for an exact class tells the compiler the type. Without it, a program that uses several kinds of segment
 * pays virtual calls for every access and an allocation for every slice.
 */
public final class MemoryCopy {
    private static final Class<?> NATIVE = MemorySegment.NULL.getClass();
    private static final long LEAST_FOR_LIBC = 2048;

    private static final long LEAST_OWN_FOR_LIBC = 8192;

    private MemoryCopy() {}

    /** For a destination that other cores may have read. */
    public static void copy(MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long bytes) {
        copy(from, fromOffset, to, toOffset, bytes, LEAST_FOR_LIBC);
    }

    /** For a destination that is probably in this core's cache, where the string instruction's slow start counts more. */
    public static void copyToOwn(MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long bytes) {
        copy(from, fromOffset, to, toOffset, bytes, LEAST_OWN_FOR_LIBC);
    }

    private static void copy(
            MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long bytes, long leastForLibc) {
        if (bytes >= Long.BYTES && bytes <= 2 * Long.BYTES && from.getClass() == NATIVE && to.getClass() == NATIVE) {
            Objects.checkFromIndexSize(toOffset, bytes, to.byteSize());
            long last = bytes - Long.BYTES;
            long head = from.get(JAVA_LONG_UNALIGNED, fromOffset);
            long tail = from.get(JAVA_LONG_UNALIGNED, fromOffset + last);
            to.set(JAVA_LONG_UNALIGNED, toOffset + last, tail);
            to.set(JAVA_LONG_UNALIGNED, toOffset, head);
        } else if (bytes >= leastForLibc && to.isNative() && !to.isReadOnly()) {
            Memmove.copy(from, fromOffset, to, toOffset, bytes);
        } else {
            copyInJvm(from, fromOffset, to, toOffset, bytes);
        }
    }

    @SuppressWarnings("DuplicateBranches") // Each branch is compiled for its own classes.
    private static void copyInJvm(MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long bytes) {
        if (from.getClass() == NATIVE && to.getClass() == NATIVE) {
            MemorySegment.copy(from, JAVA_BYTE, fromOffset, to, JAVA_BYTE, toOffset, bytes);
        } else if (from.getClass() == NATIVE) {
            MemorySegment.copy(from, JAVA_BYTE, fromOffset, to, JAVA_BYTE, toOffset, bytes);
        } else if (to.getClass() == NATIVE) {
            MemorySegment.copy(from, JAVA_BYTE, fromOffset, to, JAVA_BYTE, toOffset, bytes);
        } else {
            MemorySegment.copy(from, fromOffset, to, toOffset, bytes);
        }
    }

    /** Linked on first use. */
    private static final class Memmove {
        /** The collector waits for each call, and the C library goes back to a loop for pieces much longer. */
        private static final long PIECE = 256 * 1024;

        private static final Class<?> BYTES = MemorySegment.ofArray(new byte[0]).getClass();
        private static final Class<?> INTS = MemorySegment.ofArray(new int[0]).getClass();
        private static final Class<?> LONGS = MemorySegment.ofArray(new long[0]).getClass();
        private static final Class<?> FLOATS =
                MemorySegment.ofArray(new float[0]).getClass();
        private static final Class<?> DOUBLES =
                MemorySegment.ofArray(new double[0]).getClass();

        /** The last argument is the destination again. The function ignores it; the linker keeps its arena open. */
        private static final MethodHandle MEMMOVE = Linker.nativeLinker()
                .downcallHandle(
                        Linker.nativeLinker().defaultLookup().findOrThrow("memmove"),
                        FunctionDescriptor.ofVoid(JAVA_LONG, ADDRESS, JAVA_LONG, ADDRESS),
                        Linker.Option.critical(true));

        static void copy(MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long bytes) {
            Objects.checkFromIndexSize(fromOffset, bytes, from.byteSize());
            Objects.checkFromIndexSize(toOffset, bytes, to.byteSize());
            long target = to.address() + toOffset;
            long ahead = from.isNative() ? target - from.address() - fromOffset : 0;
            boolean backwards = ahead > 0 && ahead < bytes;
            for (long done = 0; done < bytes; done += PIECE) {
                long length = Math.min(PIECE, bytes - done);
                long at = backwards ? bytes - done - length : done;
                try {
                    copyPiece(from, fromOffset + at, to, target + at, length);
                } catch (RuntimeException | Error e) {
                    throw e;
                } catch (Throwable impossible) {
                    throw new AssertionError(impossible);
                }
            }
        }

        private static void copyPiece(MemorySegment from, long offset, MemorySegment to, long target, long bytes)
                throws Throwable {
            Class<?> kind = from.getClass();
            if (kind == NATIVE) {
                fromNative(from, offset, to, target, bytes);
            } else if (kind == DOUBLES) {
                fromDoubles(from, offset, to, target, bytes);
            } else if (kind == BYTES) {
                fromBytes(from, offset, to, target, bytes);
            } else if (kind == LONGS) {
                fromLongs(from, offset, to, target, bytes);
            } else if (kind == INTS) {
                fromInts(from, offset, to, target, bytes);
            } else if (kind == FLOATS) {
                fromFloats(from, offset, to, target, bytes);
            } else {
                MemorySegment.copy(from, offset, to, target - to.address(), bytes);
            }
        }

        // A method for each class: in a rare branch of a shared one, the slice would not be inlined, and so allocated.

        private static void fromNative(MemorySegment from, long at, MemorySegment to, long target, long bytes)
                throws Throwable {
            MEMMOVE.invokeExact(target, ((MemorySegment) NATIVE.cast(from)).asSlice(at, bytes), bytes, to);
        }

        private static void fromDoubles(MemorySegment from, long at, MemorySegment to, long target, long bytes)
                throws Throwable {
            MEMMOVE.invokeExact(target, ((MemorySegment) DOUBLES.cast(from)).asSlice(at, bytes), bytes, to);
        }

        private static void fromBytes(MemorySegment from, long at, MemorySegment to, long target, long bytes)
                throws Throwable {
            MEMMOVE.invokeExact(target, ((MemorySegment) BYTES.cast(from)).asSlice(at, bytes), bytes, to);
        }

        private static void fromLongs(MemorySegment from, long at, MemorySegment to, long target, long bytes)
                throws Throwable {
            MEMMOVE.invokeExact(target, ((MemorySegment) LONGS.cast(from)).asSlice(at, bytes), bytes, to);
        }

        private static void fromInts(MemorySegment from, long at, MemorySegment to, long target, long bytes)
                throws Throwable {
            MEMMOVE.invokeExact(target, ((MemorySegment) INTS.cast(from)).asSlice(at, bytes), bytes, to);
        }

        private static void fromFloats(MemorySegment from, long at, MemorySegment to, long target, long bytes)
                throws Throwable {
            MEMMOVE.invokeExact(target, ((MemorySegment) FLOATS.cast(from)).asSlice(at, bytes), bytes, to);
        }
    }
}

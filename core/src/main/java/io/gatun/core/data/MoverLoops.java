package io.gatun.core.data;

import static java.lang.constant.ConstantDescs.DEFAULT_NAME;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;

/** The code that {@link Mover} loads copies of. */
final class MoverLoops extends Mover {
    private static final boolean PACK = constant(0, Boolean.class);
    private static final Class<?> DATA = constant(1, Class.class);
    private static final Class<?> STREAM = constant(2, Class.class);

    private static <T> T constant(int index, Class<T> type) {
        try {
            return MethodHandles.classDataAt(MethodHandles.lookup(), DEFAULT_NAME, type, index);
        } catch (IllegalAccessException e) {
            throw new LinkageError("a class may read its own data", e);
        }
    }

    /** The cast tells the compiler the segment's class. */
    private static MemorySegment from(MemorySegment data, MemorySegment stream) {
        return (MemorySegment) (PACK ? DATA.cast(data) : STREAM.cast(stream));
    }

    private static MemorySegment to(MemorySegment data, MemorySegment stream) {
        return (MemorySegment) (PACK ? STREAM.cast(stream) : DATA.cast(data));
    }

    @Override
    void block(MemorySegment data, long at, MemorySegment stream, long streamAt, long length, int swapWidth) {
        switch (swapWidth) {
            case Long.BYTES -> {
                for (long i = 0; i < length; i += Long.BYTES) {
                    moveLong(data, at + i, stream, streamAt + i, true);
                }
            }
            case Integer.BYTES -> {
                for (long i = 0; i < length; i += Integer.BYTES) {
                    moveInt(data, at + i, stream, streamAt + i, true);
                }
            }
            case Short.BYTES -> {
                for (long i = 0; i < length; i += Short.BYTES) {
                    moveShort(data, at + i, stream, streamAt + i, true);
                }
            }
            default -> copy(data, at, stream, streamAt, length);
        }
    }

    @Override
    void strided(
            MemorySegment data,
            long at,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long length,
            long count) {
        if (length == Long.BYTES) {
            longs(data, at, stride, stream, streamAt, streamStride, count);
        } else if (length == Integer.BYTES) {
            ints(data, at, stride, stream, streamAt, streamStride, count);
        } else if (length == Short.BYTES) {
            shorts(data, at, stride, stream, streamAt, streamStride, count);
        } else if (length == Byte.BYTES) {
            bytes(data, at, stride, stream, streamAt, streamStride, count);
        } else {
            copies(data, at, stride, stream, streamAt, streamStride, length, count);
        }
    }

    @Override
    boolean dense(
            MemorySegment data, long at, long stride, MemorySegment stream, long streamAt, int length, long count) {
        switch (length) {
            case 4 -> dense4(data, at, stride, stream, streamAt, count);
            case 8 -> dense8(data, at, stride, stream, streamAt, count);
            case 16 -> dense16(data, at, stride, stream, streamAt, count);
            case 24 -> dense24(data, at, stride, stream, streamAt, count);
            default -> {
                return false;
            }
        }
        return true;
    }

    private static void dense4(
            MemorySegment data, long at, long stride, MemorySegment stream, long streamAt, long count) {
        for (long i = 0; i < count; i++, at += stride) {
            moveInt(data, at, stream, streamAt + 4 * i, false);
        }
    }

    private static void dense8(
            MemorySegment data, long at, long stride, MemorySegment stream, long streamAt, long count) {
        for (long i = 0; i < count; i++, at += stride) {
            moveLong(data, at, stream, streamAt + 8 * i, false);
        }
    }

    private static void dense16(
            MemorySegment data, long at, long stride, MemorySegment stream, long streamAt, long count) {
        for (long i = 0; i < count; i++, at += stride) {
            moveLong(data, at, stream, streamAt + 16 * i, false);
            moveLong(data, at + 8, stream, streamAt + 16 * i + 8, false);
        }
    }

    private static void dense24(
            MemorySegment data, long at, long stride, MemorySegment stream, long streamAt, long count) {
        for (long i = 0; i < count; i++, at += stride) {
            moveLong(data, at, stream, streamAt + 24 * i, false);
            moveLong(data, at + 8, stream, streamAt + 24 * i + 8, false);
            moveLong(data, at + 16, stream, streamAt + 24 * i + 16, false);
        }
    }

    private static void longs(
            MemorySegment data,
            long at,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long count) {
        for (long i = 0; i < count; i++, at += stride, streamAt += streamStride) {
            moveLong(data, at, stream, streamAt, false);
        }
    }

    private static void ints(
            MemorySegment data,
            long at,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long count) {
        for (long i = 0; i < count; i++, at += stride, streamAt += streamStride) {
            moveInt(data, at, stream, streamAt, false);
        }
    }

    private static void shorts(
            MemorySegment data,
            long at,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long count) {
        for (long i = 0; i < count; i++, at += stride, streamAt += streamStride) {
            moveShort(data, at, stream, streamAt, false);
        }
    }

    private static void bytes(
            MemorySegment data,
            long at,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long count) {
        for (long i = 0; i < count; i++, at += stride, streamAt += streamStride) {
            byte value = from(data, stream).get(JAVA_BYTE, PACK ? at : streamAt);
            to(data, stream).set(JAVA_BYTE, PACK ? streamAt : at, value);
        }
    }

    private static void copies(
            MemorySegment data,
            long at,
            long stride,
            MemorySegment stream,
            long streamAt,
            long streamStride,
            long length,
            long count) {
        for (long i = 0; i < count; i++, at += stride, streamAt += streamStride) {
            copy(data, at, stream, streamAt, length);
        }
    }

    @Override
    void listedLongs(
            MemorySegment data, long at, long[] offsets, MemorySegment stream, long streamAt, int first, int end) {
        for (int i = first; i < end; i++) {
            moveLong(data, at + offsets[i], stream, streamAt + 8L * i, false);
        }
    }

    @Override
    void listedInts(
            MemorySegment data, long at, long[] offsets, MemorySegment stream, long streamAt, int first, int end) {
        for (int i = first; i < end; i++) {
            moveInt(data, at + offsets[i], stream, streamAt + 4L * i, false);
        }
    }

    private static void copy(MemorySegment data, long at, MemorySegment stream, long streamAt, long length) {
        MemorySegment.copy(
                from(data, stream),
                JAVA_BYTE,
                PACK ? at : streamAt,
                to(data, stream),
                JAVA_BYTE,
                PACK ? streamAt : at,
                length);
    }

    private static void moveLong(MemorySegment data, long at, MemorySegment stream, long streamAt, boolean swap) {
        long value = from(data, stream).get(JAVA_LONG_UNALIGNED, PACK ? at : streamAt);
        to(data, stream).set(JAVA_LONG_UNALIGNED, PACK ? streamAt : at, swap ? Long.reverseBytes(value) : value);
    }

    private static void moveInt(MemorySegment data, long at, MemorySegment stream, long streamAt, boolean swap) {
        int value = from(data, stream).get(JAVA_INT_UNALIGNED, PACK ? at : streamAt);
        to(data, stream).set(JAVA_INT_UNALIGNED, PACK ? streamAt : at, swap ? Integer.reverseBytes(value) : value);
    }

    private static void moveShort(MemorySegment data, long at, MemorySegment stream, long streamAt, boolean swap) {
        short value = from(data, stream).get(JAVA_SHORT_UNALIGNED, PACK ? at : streamAt);
        to(data, stream).set(JAVA_SHORT_UNALIGNED, PACK ? streamAt : at, swap ? Short.reverseBytes(value) : value);
    }
}

package mpi;

import io.gatun.Communicator;
import io.gatun.core.Exposure;
import io.gatun.core.data.Datatype;
import io.gatun.core.reduce.Update;
import io.gatun.facade.JavaMemory;
import io.gatun.facade.JavaMemoryCache;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.Buffer;
import org.jspecify.annotations.Nullable;

/** Turns the arguments of a {@link Win}'s accesses into those of an exposure. Thread-safe. */
final class WinAccess {
    // What each rank tells the others: its displacement unit in bytes, with these above it.
    private static final long SWAPPED = 1L << 62;
    private static final long ORDER_UNKNOWN = 1L << 61;
    private static final long UNIT = ORDER_UNKNOWN - 1;

    private final Exposure exposure;
    private final long[] traits;

    /** All ranks call it. {@code base} is null unless the window is a buffer of the program's. */
    WinAccess(Communicator communicator, Exposure exposure, long unit, @Nullable Buffer base) {
        this.exposure = exposure;
        traits = new long[communicator.size()];
        communicator.allGather(MemorySegment.ofArray(new long[] {unit | orderOf(base)}), MemorySegment.ofArray(traits));
    }

    static boolean isInNativeOrder(Buffer buffer) {
        return orderOf(buffer) == 0;
    }

    private static long orderOf(@Nullable Buffer buffer) {
        JavaMemory memory = JavaMemoryCache.of(buffer);
        if (memory.isOrderUnknown()) {
            return Job.isLenient() ? 0 : ORDER_UNKNOWN;
        }
        return memory.isSwapped() ? SWAPPED : 0;
    }

    Exposure exposure() {
        return exposure;
    }

    /** The exposure refuses a rank that is out of range. */
    private long traitsOf(int rank) {
        return rank >= 0 && rank < traits.length ? traits[rank] : 0;
    }

    private long at(int rank, int displacement) {
        if (displacement < 0 && rank != MPI.PROC_NULL) {
            throw new Failure(MPI.ERR_DISP, "the displacement " + displacement + " is negative");
        }
        return displacement * (traitsOf(rank) & UNIT);
    }

    private Datatype atType(int rank, mpi.Datatype type, Update update) {
        Datatype layout = mpi.Datatype.committed(type);
        long trait = traitsOf(rank);
        if ((trait & ORDER_UNKNOWN) != 0 && update.op() != null && layout.hasByteOrder()) {
            throw Buffers.unknownOrder(layout, "the window of rank " + rank + ", a ByteBuffer");
        }
        return (trait & SWAPPED) != 0 ? layout.byteSwapped() : layout;
    }

    private static Datatype view(JavaMemory memory, mpi.Datatype type, Update update) {
        Datatype layout = mpi.Datatype.committed(type);
        return update.op() == null ? memory.view(layout) : Buffers.arithmeticView(memory, layout);
    }

    private static Update updateOf(@Nullable Op op, mpi.Datatype type) {
        if (MPI.REPLACE.equals(op)) {
            return Update.REPLACE;
        }
        return MPI.NO_OP.equals(op) ? Update.NONE : Update.of(Op.reducing(op, type));
    }

    /** Throws unless what is sent fits, as a message must fit its receive. */
    private static void checkRoom(int count, Datatype type, int roomCount, Datatype roomType) {
        if (count < 0 || roomCount < 0) {
            throw new Failure(MPI.ERR_COUNT, "the count " + Math.min(count, roomCount) + " is negative");
        }
        if (count * type.size() > roomCount * roomType.size()) {
            throw new Failure(
                    MPI.ERR_TRUNCATE, count + " of " + type + " do not fit into " + roomCount + " of " + roomType);
        }
    }

    /** How many elements of a buffer the target's data fills. */
    private static long countFilled(int targetCount, Datatype atType, int count, Datatype type) {
        checkRoom(targetCount, atType, count, type);
        long bytes = targetCount * atType.size();
        if (bytes == count * type.size()) {
            return count;
        }
        if (bytes % type.size() != 0) {
            throw new Failure(MPI.ERR_TYPE, targetCount + " of " + atType + " are no whole number of " + type);
        }
        return bytes / type.size();
    }

    void put(
            Buffer origin, int count, mpi.Datatype type, int rank, int disp, int targetCount, mpi.Datatype targetType) {
        JavaMemory data = JavaMemoryCache.of(origin);
        Datatype layout = view(data, type, Update.REPLACE);
        Datatype atType = atType(rank, targetType, Update.REPLACE);
        checkRoom(count, layout, targetCount, atType);
        exposure.put(data.segment(), 0, count, layout, rank, at(rank, disp), atType);
    }

    void get(
            Buffer origin, int count, mpi.Datatype type, int rank, int disp, int targetCount, mpi.Datatype targetType) {
        JavaMemory result = JavaMemoryCache.of(origin);
        Datatype layout = view(result, type, Update.NONE);
        Datatype atType = atType(rank, targetType, Update.NONE);
        exposure.get(
                result.segment(),
                0,
                countFilled(targetCount, atType, count, layout),
                layout,
                rank,
                at(rank, disp),
                atType);
    }

    void accumulate(
            Buffer origin,
            int count,
            mpi.Datatype type,
            int rank,
            int disp,
            int targetCount,
            mpi.Datatype targetType,
            Op op) {
        Update update = updateOf(op, type);
        if (update == Update.NONE) {
            throw new Failure(MPI.ERR_OP, "MPI.NO_OP is only for the calls that fetch");
        }
        JavaMemory data = JavaMemoryCache.of(origin);
        Datatype layout = view(data, type, update);
        Datatype atType = atType(rank, targetType, update);
        checkRoom(count, layout, targetCount, atType);
        exposure.accumulate(data.segment(), 0, count, layout, rank, at(rank, disp), atType, update);
    }

    void getAccumulate(
            Buffer origin,
            int count,
            mpi.Datatype type,
            Buffer resultBuffer,
            int resultCount,
            mpi.Datatype resultType,
            int rank,
            int disp,
            int targetCount,
            mpi.Datatype targetType,
            Op op) {
        Update update = updateOf(op, targetType);
        JavaMemory result = JavaMemoryCache.of(resultBuffer);
        Datatype resultLayout = view(result, resultType, Update.NONE);
        Datatype atType = atType(rank, targetType, update);
        JavaMemory data = update == Update.NONE ? JavaMemory.NONE : JavaMemoryCache.of(origin);
        Datatype layout = update == Update.NONE ? resultLayout : view(data, type, update);
        if (update != Update.NONE && count * layout.size() != targetCount * atType.size()) {
            throw new Failure(
                    MPI.ERR_COUNT,
                    count + " of " + layout + " cannot be combined with " + targetCount + " of " + atType);
        }
        long filled = countFilled(targetCount, atType, resultCount, resultLayout);
        exposure.getAccumulate(
                result.segment(),
                0,
                filled,
                resultLayout,
                data.segment(),
                0,
                layout,
                rank,
                at(rank, disp),
                atType,
                update);
    }

    void compareAndSwap(Buffer origin, Buffer compare, Buffer resultBuffer, mpi.Datatype type, int rank, int disp) {
        Datatype atType = atType(rank, type, Update.REPLACE);
        if (atType.size() > Long.BYTES) {
            throw new Failure(MPI.ERR_TYPE, "compareAndSwap takes one value of up to 8 bytes, not " + atType);
        }
        JavaMemory result = JavaMemoryCache.of(resultBuffer);
        Datatype resultLayout = view(result, type, Update.NONE);
        resultLayout.checkFits(result.segment(), 0, 1);
        if (result.segment().isReadOnly()) {
            throw new Failure(MPI.ERR_BUFFER, "the result buffer is read-only");
        }
        MemorySegment word = MemorySegment.ofArray(new long[1]);
        long previous =
                exposure.compareSwap(rank, at(rank, disp), atType, bits(compare, type, word), bits(origin, type, word));
        if (rank != MPI.PROC_NULL) {
            word.set(ValueLayout.JAVA_LONG, 0, previous);
            resultLayout.unpack(result.segment(), 0, 0, word, 0, atType.size());
        }
    }

    private static long bits(Buffer buffer, mpi.Datatype type, MemorySegment word) {
        JavaMemory memory = JavaMemoryCache.of(buffer);
        Datatype layout = view(memory, type, Update.NONE);
        layout.pack(memory.segment(), 0, 0, word, 0, layout.checkFits(memory.segment(), 0, 1));
        return word.get(ValueLayout.JAVA_LONG, 0);
    }
}

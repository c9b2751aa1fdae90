package mpi;

import static mpi.Errors.WORLD;

/** Describes a message or a finished request. Not thread-safe. */
public final class Status {
    private final io.gatun.core.Status message;
    private int index;

    /** An empty status, for a receive to fill through {@link #message()}. */
    Status() {
        this(new io.gatun.core.Status());
    }

    Status(io.gatun.core.Status message) {
        this.message = message;
    }

    static int intOrUndefined(long value) {
        return value == (int) value ? (int) value : MPI.UNDEFINED;
    }

    io.gatun.core.Status message() {
        return message;
    }

    Status withIndex(int index) {
        this.index = index;
        return this;
    }

    /** The number of elements, or {@link MPI#UNDEFINED} if that is not a whole number that fits an int. */
    public int getCount(Datatype datatype) throws MPIException {
        try {
            var type = Datatype.defined(datatype);
            long count = message.count(type);
            return type.size() == 0 || count * type.size() == message.bytes() ? intOrUndefined(count) : MPI.UNDEFINED;
        } catch (Failure e) {
            throw WORLD.raise(e);
        }
    }

    public boolean isCancelled() throws MPIException {
        return message.isCancelled();
    }

    /** The number of primitive values, which need not make whole elements of {@code datatype}. */
    public int getElements(Datatype datatype) throws MPIException {
        return intOrUndefined(getElementsX(datatype).getCount());
    }

    public Count getElementsX(Datatype datatype) throws MPIException {
        long values = WORLD.call(() -> Datatype.defined(datatype).valuesIn(message.bytes()));
        return new Count(values < 0 ? MPI.UNDEFINED : values);
    }

    public void setElements(Datatype datatype, int count) throws MPIException {
        setElementsX(datatype, new Count(count));
    }

    public void setElementsX(Datatype datatype, Count count) throws MPIException {
        long bytes = WORLD.call(() -> Datatype.defined(datatype).bytesOfValues(count.getCount()));
        message.set(getSource(), getTag(), bytes, message.isCancelled());
    }

    public void setCancelled(boolean flag) throws MPIException {
        message.set(getSource(), getTag(), message.bytes(), flag);
    }

    public int getSource() {
        return message.source();
    }

    public int getTag() {
        return message.tag();
    }

    /** Always {@link MPI#SUCCESS}: a call that fails throws, and returns no status. */
    public int getError() {
        return MPI.SUCCESS;
    }

    /** The request's position in the array that was waited for or tested. */
    public int getIndex() {
        return index;
    }
}

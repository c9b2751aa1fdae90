package mpi;

import io.gatun.mpj.Element;

/** Describes a message or a finished request. It belongs to the thread that it was returned to. */
public class Status extends mpjdev.Status {
    private long bytes;
    private boolean cancelled;
    private boolean ofEmptyType;

    /** The status of no message. */
    public Status() {
        source = MPI.ANY_SOURCE;
        tag = MPI.ANY_TAG;
    }

    /** Of a message that a probe found, whose type is not known yet. */
    static Status probed(io.gatun.core.Status message) {
        Status status = new Status();
        status.describe(message);
        status.count = MPI.UNDEFINED;
        status.numEls = MPI.UNDEFINED;
        return status;
    }

    private void describe(io.gatun.core.Status message) {
        source = Envelope.rankOf(message.source());
        tag = Envelope.tagOf(message.tag());
        bytes = message.bytes();
        countInBytes = intOrUndefined(bytes);
        index = MPI.UNDEFINED;
        cancelled = message.isCancelled();
    }

    /** Describes what a receive with room for {@code room} items got. */
    final Status received(io.gatun.core.Status message, int room, Datatype datatype) {
        describe(message);
        type = datatype.element.section;
        ofEmptyType = datatype.Size() == 0;
        numEls = ofEmptyType ? MPI.UNDEFINED : elements(datatype);
        count = ofEmptyType ? room : items(datatype);
        return this;
    }

    /** The number of items, or {@link MPI#UNDEFINED} if the message ends inside one. */
    public int Get_count(Datatype datatype) {
        return Datatype.given(datatype).Size() != 0 ? items(datatype) : ofEmptyType ? count : 0;
    }

    /** The number of array elements. */
    public int Get_elements(Datatype datatype) {
        return ofEmptyType ? numEls : elements(Datatype.given(datatype));
    }

    private int items(Datatype datatype) {
        int elements = elements(datatype);
        int size = datatype.Size();
        return size == 1 ? elements : elements % size == 0 ? elements / size : MPI.UNDEFINED;
    }

    private int elements(Datatype datatype) {
        if (datatype.element == Element.OBJECT) {
            return intOrUndefined(EncodedSend.objectsIn(bytes));
        }
        long whole = bytes >> datatype.element.shift;
        return whole << datatype.element.shift == bytes ? intOrUndefined(whole) : MPI.UNDEFINED;
    }

    private static int intOrUndefined(long value) {
        return value > Integer.MAX_VALUE ? MPI.UNDEFINED : (int) value;
    }

    public boolean Test_cancelled() {
        return cancelled;
    }

    /** Does nothing: the collector frees a status. */
    public void free() {}
}

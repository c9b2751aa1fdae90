package mpjdev;

import mpjbuf.Type;

/** The fields of {@code mpi.Status}. It belongs to the thread that it was returned to. */
public class Status {
    public int source;
    public int tag;

    /** The request's position in the array that was waited for or tested. */
    public int index;

    /** The whole items of the receive's datatype, or -1 if there is a rest. After a probe, -1: use Get_count. */
    public int count;

    /** The array elements that were received. After a probe, -1: use Get_elements. */
    public int numEls;

    public int countInBytes;
    public Type type = Type.UNDEFINED;

    protected Status() {}
}

package mpi;

/** The work of a user's {@link Op}. It runs on the thread that called the reduction, and must not communicate. */
public abstract class User_function {
    public User_function() {}

    /** Sets {@code inout[i] = in[i] op inout[i]} for {@code count} items; {@code in} stands for the lower ranks. */
    public abstract void Call(
            Object invec, int inoffset, Object inoutvec, int inoutoffset, int count, Datatype datatype);
}

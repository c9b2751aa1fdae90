package io.gatun.bindings.linux;

import java.lang.foreign.MemorySegment;

/**
 * Guards accesses to a mapped file, which anybody may cut short. Any thread may call.
 *
 * <p>Touching a lost page raises SIGBUS. In C code that ends the JVM. In Java code the JVM skips the access, and throws
 * an {@link InternalError} at some later point, which {@link #checkAccesses()} brings forward:
 *
 * <pre>
 * try { access(); checkAccesses(); } catch (InternalError fault) { throw new CutShortException(fault); }
 * </pre>
 */
public final class MappedFiles {
    /** As {@link RawMemory#ALL}, for addresses that lie in a mapped file. */
    public static final MemorySegment ALL = RawMemory.ALL.asSlice(0, Long.MAX_VALUE - 1);

    private static final Class<?> NATIVE = MemorySegment.NULL.getClass();

    /** Of the same class as the error of a closed arena, since both say that a buffer is no longer there. */
    public static final class CutShortException extends IllegalStateException {
        private static final long serialVersionUID = 1;

        public CutShortException(InternalError fault) {
            super("the buffer is in a mapped file that was cut short, or whose storage failed", fault);
        }
    }

    private MappedFiles() {}

    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"}) // It differs only by identity.
    public static boolean isMapped(MemorySegment memory) {
        return NATIVE.isInstance(memory) && (memory.getClass() == NATIVE ? memory == ALL : memory.isMapped());
    }

    /** Throws the error of any earlier access of this thread: the JVM delivers it when a call into it returns. */
    @SuppressWarnings("ReturnValueIgnored")
    public static void checkAccesses() {
        Thread.holdsLock(NATIVE); // Cheap, and never an intrinsic.
    }
}

package io.gatun.file;

/** Where in its {@link View} a rank reads or writes. Immutable. */
public sealed interface Position {
    /** At this rank's own pointer, which moves past all that the call asks for. */
    Position OWN = Pointer.OWN;

    /**
     * At the pointer that all ranks share, which moves in the same way; they must have the same view. In a collective call
     * the ranks' data follow each other in rank order.
     */
    Position SHARED = Pointer.SHARED;

    /** So many of the view's units from its start. No pointer moves. */
    static Position at(long units) {
        return new Offset(units);
    }

    /** See {@link #at}. Immutable. */
    record Offset(long units) implements Position {}

    /** See {@link Position#OWN} and {@link Position#SHARED}. */
    enum Pointer implements Position {
        OWN,
        SHARED
    }
}

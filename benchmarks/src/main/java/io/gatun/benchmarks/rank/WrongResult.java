package io.gatun.benchmarks.rank;

/** A case's check has failed. */
public final class WrongResult extends RuntimeException {
    private static final long serialVersionUID = 1;

    public WrongResult(String message) {
        super(message);
    }
}

package io.gatun.benchmarks;

import org.jspecify.annotations.Nullable;

/** A failure whose message tells the user all there is to know. */
final class BenchException extends RuntimeException {
    private static final long serialVersionUID = 1;

    BenchException(String message) {
        this(message, null);
    }

    BenchException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}

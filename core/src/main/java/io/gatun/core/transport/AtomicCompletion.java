package io.gatun.core.transport;

import org.jspecify.annotations.Nullable;

/** Hears, exactly once, how one of an adapter's atomic operations ended. */
public interface AtomicCompletion {
    /** Takes a null failure for success. */
    void fetched(long previous, @Nullable String failure);
}

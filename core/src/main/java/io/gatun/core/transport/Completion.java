package io.gatun.core.transport;

import org.jspecify.annotations.Nullable;

/** Hears, exactly once, that a link no longer uses the memory of a bulk transfer. */
public interface Completion {
    /** Takes null for success. May be called before the method that started the transfer returns. */
    void transferred(@Nullable String failure);

    /** In place of {@link #transferred}, if the transfer fails because its link is about to close for this reason. */
    default void linkEnded(String reason) {
        transferred(reason);
    }
}

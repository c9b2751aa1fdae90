package io.gatun.core.engine.message;

import io.gatun.core.GatunException;
import io.gatun.core.transport.Link;

/** Something that waits in an {@link Outbox} for room on a link. */
interface Outgoing {
    /** Writes what fits, and leaves the outbox once all is written. Returns false if nothing fitted. */
    boolean emit(Link link);

    /** The link will never have room. Must leave the outbox. */
    void undeliverable(GatunException reason);
}

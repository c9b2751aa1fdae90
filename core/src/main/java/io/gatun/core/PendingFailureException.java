package io.gatun.core;

/**
 * A death that a non-blocking receive from {@link Channel#ANY_SOURCE} reports without ending: it still owns its buffer.
 * Cancel it, or wait for it again after {@link Channel#acknowledgeFailures()}. Any thread may read it.
 */
public final class PendingFailureException extends GatunException {
    private static final long serialVersionUID = 1;

    public PendingFailureException(String message) {
        super(Kind.PEER, message);
    }
}

package io.gatun.core.engine.wire;

/** A peer sent a frame that the protocol does not allow. Its link is severed. */
public final class BadFrameException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public BadFrameException(String message) {
        super(message);
    }

    public static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new BadFrameException(otherwise);
        }
    }
}

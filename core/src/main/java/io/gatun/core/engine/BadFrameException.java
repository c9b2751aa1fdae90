package io.gatun.core.engine;

/** A peer sent a frame that the protocol does not allow. Its link is severed. */
final class BadFrameException extends RuntimeException {
    private static final long serialVersionUID = 1;

    BadFrameException(String message) {
        super(message);
    }

    static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new BadFrameException(otherwise);
        }
    }
}

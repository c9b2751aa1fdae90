package io.gatun.tcp;

import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * How frames lie in the stream.
 *
 * <pre>
 * plain:      length(4)        frame
 * with bulk:  length(4)|BULK   frame   size(8)   data   verdict(1)
 * </pre>
 *
 * A sender whose memory goes away halfway pads the data with zeros and says so in the verdict, so the stream stays in
 * step.
 */
final class Framing {
    static final ValueLayout.OfInt HEADER = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    static final ValueLayout.OfLong SIZE = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    static final int HEADER_BYTES = Integer.BYTES;
    static final int SIZE_BYTES = Long.BYTES;
    static final int BULK = 1 << 31;
    static final byte SPOILED = 0;
    static final byte INTACT = 1;

    /** 64 KiB of payload and room for the engine's envelope. */
    static final int MAX_FRAME_BYTES = 65 * 1024;
    /** For each direction of a link. Only the part that is used takes up memory. */
    static final int BUFFER_BYTES = 256 * 1024;
    /** The most bulk data in one system call, so that one link cannot hold up the engine. */
    static final long SLICE_BYTES = 4 << 20;

    private Framing() {}
}

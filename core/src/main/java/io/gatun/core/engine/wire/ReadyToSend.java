package io.gatun.core.engine.wire;

import io.gatun.bindings.linux.RawMemory;

/** The envelope of a message whose payload is still with its sender. Reusable. */
public final class ReadyToSend {
    public int tag;
    public int sendSlot;
    public boolean synchronous;
    public long bytes;

    /** On a node, the handle of the claim word; between nodes, the adapter's key. */
    public long key;

    /** On a node, the buffer's handle; between nodes, its address. */
    public long address;

    public void read(long frame) {
        tag = RawMemory.getInt(frame + Frames.READY_TAG);
        sendSlot = RawMemory.getInt(frame + Frames.READY_SEND);
        synchronous = (RawMemory.getInt(frame + Frames.READY_FLAGS) & Frames.SYNCHRONOUS) != 0;
        bytes = RawMemory.getLong(frame + Frames.READY_BYTES);
        key = RawMemory.getLong(frame + Frames.READY_KEY);
        address = RawMemory.getLong(frame + Frames.READY_ADDRESS);
        BadFrameException.require(tag >= 0 && bytes >= 0, "a ready-to-send has a negative tag or length");
    }

    public void copyFrom(ReadyToSend other) {
        tag = other.tag;
        sendSlot = other.sendSlot;
        synchronous = other.synchronous;
        bytes = other.bytes;
        key = other.key;
        address = other.address;
    }
}

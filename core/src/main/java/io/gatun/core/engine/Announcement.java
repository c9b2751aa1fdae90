package io.gatun.core.engine;

/** The envelope of a message whose payload is still with its sender. Reusable. */
final class Announcement {
    int tag;
    int sendSlot;
    boolean synchronous;
    long bytes;

    /** On a node, the handle of the claim word; between nodes, the adapter's key. */
    long key;

    /** On a node, the buffer's handle; between nodes, its address. */
    long address;

    void read(long frame) {
        tag = Frames.getInt(frame + Frames.ANNOUNCED_TAG);
        sendSlot = Frames.getInt(frame + Frames.ANNOUNCED_SEND);
        synchronous = (Frames.getInt(frame + Frames.ANNOUNCED_FLAGS) & Frames.SYNCHRONOUS) != 0;
        bytes = Frames.getLong(frame + Frames.ANNOUNCED_BYTES);
        key = Frames.getLong(frame + Frames.ANNOUNCED_KEY);
        address = Frames.getLong(frame + Frames.ANNOUNCED_ADDRESS);
        BadFrameException.require(tag >= 0 && bytes >= 0, "an announcement has a negative tag or length");
    }

    void copyFrom(Announcement other) {
        tag = other.tag;
        sendSlot = other.sendSlot;
        synchronous = other.synchronous;
        bytes = other.bytes;
        key = other.key;
        address = other.address;
    }

    /** Tells the sender that no receive will ever take the message. */
    void refuse(Peer sender) {
        sender.control(Frames.FINISH, sendSlot, Frames.FAILED, 0, 0);
    }
}

package io.gatun.core.engine;

import static io.gatun.core.engine.BadFrameException.require;

import io.gatun.bindings.linux.RawMemory;
import io.gatun.core.Channel;
import io.gatun.core.NodeRegion;
import io.gatun.core.memory.Chunk;
import io.gatun.core.transport.Link;
import io.gatun.core.transport.LinkListener;
import io.gatun.core.transport.SharedMemory;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Decodes the frames of one link and passes them on. It trusts no number in them. Owner only. */
final class Connection implements LinkListener {
    private static final int FRAMES_PER_TURN = 32;
    private static final long MOST_CREDIT = 1L << 40;

    final Peer peer;
    final Link link;

    private final Engine engine;
    private final Announcement announcement = new Announcement();
    private boolean closed;

    /** Whether a frame has had a part of its effect, so that it cannot simply be read again after an error. */
    private boolean dispatching;

    Connection(Engine engine, Peer peer, Link link) {
        this.engine = engine;
        this.peer = peer;
        this.link = link;
    }

    @Override
    public int readable() {
        return read(null);
    }

    /** Reads frames for as long as receives wait on a context. */
    void serveReceivesOf(Context context) {
        if (read(context) != 0) {
            engine.noteEvent();
        }
    }

    private int read(@Nullable Context served) {
        int taken = 0;
        try {
            boolean more = true;
            while (more && taken < FRAMES_PER_TURN && isOpen()) {
                long frame = link.peek();
                if (frame == Link.NO_FRAME) {
                    break;
                }
                int length = link.frameBytes();
                dispatching = true;
                more = dispatch(frame, length);
                dispatching = false;
                more &= served == null || served.matcher.hasReceives();
                taken++;
            }
        } catch (BadFrameException e) {
            sever("it broke the protocol: " + e.getMessage());
        } catch (StackOverflowError | OutOfMemoryError e) {
            if (dispatching) {
                engine.fault = e;
            }
            throw e;
        }
        return taken;
    }

    boolean isOpen() {
        return !closed && !peer.isGone();
    }

    boolean isClosed() {
        return closed;
    }

    void sever(String reason) {
        if (isOpen()) {
            closed = true;
            link.sever(reason);
        }
    }

    @Override
    public void closed(String reason) {
        end(reason, closed);
    }

    @Override
    public void lost(String reason) {
        end(reason, true);
    }

    private void end(String reason, boolean cutOff) {
        closed = true;
        try {
            peer.linkClosed(reason, cutOff);
        } catch (StackOverflowError | OutOfMemoryError e) {
            engine.fault = e;
            throw e;
        }
    }

    /** Returns whether it is worth looking for another frame now. */
    private boolean dispatch(long frame, int length) {
        require(length >= Frames.PAYLOAD, "a frame is shorter than any header");
        int tagOrKind = Frames.getInt(frame);
        if (tagOrKind >= 0) {
            Context context = engine.contexts.get(Frames.getLong(frame + Frames.CONTEXT));
            onEager(context, tagOrKind, frame + Frames.PAYLOAD, length - Frames.PAYLOAD);
            return context.matcher.hasReceives() || !isCallerServed();
        }
        switch (tagOrKind) {
            case Frames.ANNOUNCE -> onAnnounce(frame, length);
            case Frames.DATA -> {
                receiveNamedBy(frame).onData(frame + Frames.PAYLOAD, length - Frames.PAYLOAD);
                link.release();
            }
            case Frames.BULK -> receiveNamedBy(frame).onBulk(link, Frames.getInt(frame + Frames.DETAIL));
            case Frames.ACCESS -> {
                return engine.exposures.dispatch(this, frame, length) && !isCallerServed();
            }
            case Frames.REVOKE -> Revocation.onFrame(engine, peer, TextFrame.read(link, frame, length));
            case Frames.OBITUARY, Frames.CUT_OFF ->
                engine.casualties.onObituary(peer, TextFrame.read(link, frame, length));
            default -> onControl(tagOrKind, frame, length);
        }
        return !isCallerServed();
    }

    private boolean isCallerServed() {
        Operation awaited = engine.waiter.awaited;
        return awaited != null && (awaited.hasEnded() || awaited.isDrivenByWaiter());
    }

    private ReceiveOperation receiveNamedBy(long frame) {
        return peer.receives.get(Frames.getInt(frame + Frames.ID));
    }

    private void onEager(Context context, int tag, long payload, int bytes) {
        ReceiveOperation receive = context.matcher.matchReceive(peer.index, tag);
        if (receive != null) {
            receive.deliver(peer, tag, RawMemory.ALL, payload, bytes);
        } else if (context.refusal == null) {
            dispatching = false;
            Arrival kept = engine.unexpected.keep(this, tag, payload, bytes);
            dispatching = true;
            park(context, kept);
        }
        link.release();
        engine.unexpected.refund(peer, bytes, receive == null);
    }

    private void onAnnounce(long frame, int length) {
        require(length == Frames.ANNOUNCE_LENGTH, "an announcement has the wrong length");
        announcement.read(frame);
        Context context = engine.contexts.get(Frames.getLong(frame + Frames.CONTEXT));
        int tag = announcement.tag;
        int flags = Frames.getInt(frame + Frames.ANNOUNCED_FLAGS);
        boolean early = (flags & Frames.EARLY) != 0;
        ReceiveOperation receive = early ? null : context.matcher.matchReceive(peer.index, tag);
        Arrival kept = receive == null && context.refusal == null ? engine.unexpected.keep(this, announcement) : null;
        if (receive == null || !receive.acceptAsStream(this, announcement, (flags & Frames.HAS_HEAD) != 0)) {
            link.release();
            if (receive != null) {
                receive.accept(this, announcement);
            } else if (kept == null) {
                announcement.refuse(peer);
            } else if (early) {
                context.early.add(kept.early);
                context.matchEarly();
                context.noteArrival(engine);
            } else {
                park(context, kept);
            }
        }
        if (early || (flags & Frames.WANTED) != 0) {
            engine.unexpected.onAnswer(peer, context, early ? tag : Channel.ANY_TAG);
        } else {
            engine.unexpected.refund(peer, 0, kept != null);
        }
    }

    private void onTurn(Context context, int sendSlot, boolean wanted) {
        Arrival message = context.removeEarly(peer, sendSlot);
        if (message != null) {
            ReceiveOperation receive = context.matcher.matchReceive(peer.index, message.envelope.tag);
            if (receive != null) {
                message.deliverTo(receive);
            } else {
                park(context, message);
            }
        }
        if (wanted) {
            engine.unexpected.onAnswer(peer, context, Channel.ANY_TAG);
        }
    }

    private void park(Context context, Arrival arrival) {
        context.matcher.park(arrival.parking, peer.index, arrival.envelope.tag);
        engine.unexpected.offerToAbsorb(arrival);
        context.noteArrival(engine);
    }

    private void onControl(int kind, long frame, int length) {
        require(length == Frames.CONTROL_LENGTH, "a control frame has the wrong length");
        int id = Frames.getInt(frame + Frames.ID);
        int detail = Frames.getInt(frame + Frames.DETAIL);
        long bytes = Frames.getLong(frame + Frames.BYTES);
        long handle = Frames.getLong(frame + Frames.HANDLE);
        link.release();
        require(bytes >= 0, "a length is negative");
        switch (kind) {
            case Frames.PULL, Frames.WRITE, Frames.SHARE ->
                peer.sends.get(id).onAccepted(this, kind, detail, bytes, handle);
            case Frames.FINISH -> peer.sends.get(id).onFinish(detail == Frames.FAILED);
            case Frames.COPIED -> peer.receives.get(id).onCopied(bytes, detail == Frames.FAILED);
            case Frames.CREDIT -> {
                require(bytes <= MOST_CREDIT, "it gave more credit than any rank has");
                peer.addCredit(bytes);
            }
            case Frames.LEAVING -> peer.leaving();
            case Frames.PARTING -> peer.onParting();
            case Frames.BALLOT -> engine.ballots().onFrame(peer, id, detail, bytes, handle);
            case Frames.WITHDRAW -> engine.contexts.get(handle).dropAnnounced(peer, id);
            case Frames.WANT -> {
                require(detail >= Channel.ANY_TAG, "it wants a tag that no message has");
                peer.backlog().onWant(handle, detail);
            }
            case Frames.IN_TURN -> onTurn(engine.contexts.get(handle), id, detail == Frames.WANTED);
            case Frames.ABANDONED -> engine.exposures.onAbandoned(peer, handle, id == Frames.ASKS, detail);
            case Frames.ECHO -> Retreat.onEcho(peer, detail);
            default -> throw new BadFrameException("no frame has the kind " + kind);
        }
    }

    /** The address in this process of the peer's memory with this handle, or {@link Frames#UNREACHABLE}. */
    long resolve(long handle, long bytes) {
        SharedMemory shared = link.sharedMemory();
        MemorySegment chunk = shared == null || handle == Frames.UNREACHABLE ? null : shared.attach(Chunk.idOf(handle));
        long offset = handle & NodeRegion.OFFSET_MASK;
        return chunk == null || bytes > chunk.byteSize() - offset ? Frames.UNREACHABLE : chunk.address() + offset;
    }
}

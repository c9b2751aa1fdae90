package io.gatun.collectives;

import io.gatun.core.Channel;
import io.gatun.core.Confinement;
import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Status;
import io.gatun.core.Task;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A non-blocking or persistent collective. Other threads may advance it, so it works on copies of confined buffers. */
final class CollectiveTask extends Execution implements Task {

    private final Channel channel;
    private final Task task;
    private final @Nullable Buffer confinedSend;
    private final @Nullable Buffer confinedReceive;
    private final @Nullable Map<Integer, MemorySegment> outgoing;
    private final MemorySegment sendData;
    private final MemorySegment receiveData;

    CollectiveTask(Sequencer sequencer, Arguments arguments, int identity) {
        super(sequencer, arguments, identity);
        channel = sequencer.channel;
        Call call = arguments.call;
        outgoing = call.outgoing;
        sendData = call.send.data();
        receiveData = call.receive.isAbsent() ? MemorySegment.NULL : call.receive.data();
        confinedSend = stage(call.send);
        confinedReceive = stage(call.receive);
        task = channel.newTask(this);
    }

    /** Points a confined buffer at library memory, and returns where it pointed. */
    private @Nullable Buffer stage(Buffer buffer) {
        if (buffer.isAbsent() || !Confinement.isConfined(buffer.data())) {
            return null;
        }
        Buffer original = new Buffer(sequencer.workspace).set(buffer);
        buffer.setPacked(channel.allocate(original.bytes()), 0, original);
        return original;
    }

    private void prepare() {
        sequencer.checkIdle();
        if (!task.isDone()) {
            throw new GatunException(Kind.STATE, "this " + arguments.call.kind + " has been started and has not ended");
        }
        Arguments.checkUsable(sendData, false);
        Arguments.checkUsable(receiveData, true);
        Call call = arguments.call;
        if (confinedSend != null) {
            confinedSend.packAll(call.send.data(), 0);
        }
        if (confinedReceive != null && call.neighbors != null) { // Missing neighbours leave their blocks alone.
            confinedReceive.packAll(call.receive.data(), 0);
        }
        if (outgoing != null) {
            call.outgoing = new HashMap<>(outgoing);
            call.outgoing.replaceAll((_, data) -> {
                Arguments.checkUsable(data, false);
                return Confinement.isConfined(data)
                        ? channel.allocate(data.byteSize()).copyFrom(data)
                        : data;
            });
        }
    }

    @Override
    public void run() {
        prepare();
        run(task);
    }

    @Override
    public void start() {
        prepare();
        start(task);
    }

    @Override
    public void finish() {
        if (confinedReceive != null) {
            Arguments.checkUsable(receiveData, true);
            confinedReceive.unpackAll(arguments.call.receive.data(), 0);
        }
    }

    @Override
    public void await() {
        task.await();
    }

    @Override
    public boolean test() {
        return task.test();
    }

    @Override
    public boolean isDone() {
        return task.isDone();
    }

    @Override
    public boolean cancel() {
        return false;
    }

    @Override
    public Status status(Status status) {
        return task.status(status);
    }
}

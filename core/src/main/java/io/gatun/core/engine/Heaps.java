package io.gatun.core.engine;

import io.gatun.core.Channel;
import io.gatun.core.memory.SharedHeap;

/** Finds the library memory behind a channel, which the exported API does not show. Any thread may call. */
public final class Heaps {
    private Heaps() {}

    public static SharedHeap of(Channel channel) {
        return ((EngineChannel) channel).messaging.heap;
    }
}

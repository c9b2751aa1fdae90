package io.gatun.facade;

import io.gatun.Gatun;
import io.gatun.Requests;
import io.gatun.core.Channel;
import io.gatun.core.GatunException;
import io.gatun.core.PendingFailureException;
import io.gatun.core.Request;
import io.gatun.internal.Interrupts;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The receives from any source among requests that are all waited for. They report a death and stay posted, so they come
 * first: an earlier request might never end. One thread at a time may use it.
 */
public final class Wildcards {
    private final List<Request> receives = new ArrayList<>();
    private @Nullable Channel lastChannel;
    private boolean onSeveralChannels;

    /** Whether it has ended, well or not. Unlike for {@link Requests#hasEnded}, a pending failure is no end. */
    public static boolean isOver(Request request) {
        try {
            return request.isDone();
        } catch (GatunException e) {
            return !(e instanceof PendingFailureException);
        }
    }

    /** As {@link Requests#awaitAny}, but ignores interrupts. */
    public static int awaitFirst(Gatun job, @Nullable Request[] requests) {
        try {
            return Requests.awaitAny(job, requests);
        } catch (GatunException e) {
            return Interrupts.resume(e, () -> Requests.awaitAny(job, requests));
        }
    }

    public void add(Request receive, Channel channel) {
        receives.add(receive);
        onSeveralChannels |= lastChannel != null && !lastChannel.equals(channel);
        lastChannel = channel;
    }

    /** Waits until all are over, or throws the first pending failure and no other. Ignores interrupts. */
    public void await(Gatun job) {
        @Nullable Request[] left = receives.toArray(new Request[0]);
        for (int ended = 0; ended < left.length; ended++) {
            // On one channel all report the same deaths, so any of them can be waited for.
            int next = onSeveralChannels ? awaitFirst(job, left) : ended;
            left[next] = null;
            try {
                Interrupts.await(receives.get(next));
            } catch (PendingFailureException e) {
                throw e;
            } catch (GatunException over) {
                // Its own wait throws this again.
            }
        }
    }
}

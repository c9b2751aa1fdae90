package io.gatun.verbs;

import io.gatun.bindings.rdma.WorkLayout.Request;

/** Room for one incoming message. Its regions need {@link Access#LOCAL_WRITE}. For one thread at a time. */
public final class ReceiveRequest extends WorkRequest<ReceiveRequest> {
    /** A request with room for one buffer. */
    public ReceiveRequest() {
        this(1);
    }

    public ReceiveRequest(int maxBuffers) {
        super(Request.BYTES, maxBuffers);
    }
}

package io.gatun.verbs;

/**
 * The sizes of a {@link QueuePair}. Immutable.
 *
 * @param sendDepth how many send requests may be outstanding
 * @param receiveDepth how many receives may be posted; unused with a shared receive queue
 * @param buffers the most buffers in one request
 * @param inlineBytes the longest inline request. Devices do not publish their limit, so a pair may get less.
 */
public record QueueSizes(int sendDepth, int receiveDepth, int buffers, int inlineBytes) {
    /** One buffer for each request, and nothing inline. */
    public static QueueSizes of(int sendDepth, int receiveDepth) {
        return new QueueSizes(sendDepth, receiveDepth, 1, 0);
    }

    public QueueSizes withBuffers(int most) {
        return new QueueSizes(sendDepth, receiveDepth, most, inlineBytes);
    }

    public QueueSizes withInlineBytes(int most) {
        return new QueueSizes(sendDepth, receiveDepth, buffers, most);
    }
}

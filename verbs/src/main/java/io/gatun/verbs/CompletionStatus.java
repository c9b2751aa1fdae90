package io.gatun.verbs;

/** How a work request ended, in the order of {@code enum ibv_wc_status}. Any failure ends its queue pair's use. */
public enum CompletionStatus {
    SUCCESS,
    /** The message was longer than the receive's buffers, or than the port allows. */
    LOCAL_LENGTH_ERROR,
    LOCAL_QUEUE_PAIR_ERROR,
    LOCAL_CONTEXT_ERROR,
    /** A local buffer's region was closed, or does not allow the access. */
    LOCAL_PROTECTION_ERROR,
    /** It was not carried out, because the queue pair had failed or was disconnected. */
    FLUSHED,
    WINDOW_BIND_ERROR,
    BAD_RESPONSE,
    LOCAL_ACCESS_ERROR,
    /** The peer could not take it: its receive was too short, or it lacks the operation. */
    REMOTE_INVALID_REQUEST,
    /** The remote key, range or access was wrong. */
    REMOTE_ACCESS_ERROR,
    REMOTE_OPERATION_ERROR,
    /** The peer's adapter did not answer. */
    RETRIES_EXCEEDED,
    /** The peer posted no receive in time. */
    NOT_READY_RETRIES_EXCEEDED,
    LOCAL_DOMAIN_VIOLATION,
    REMOTE_INVALID_DATAGRAM_REQUEST,
    REMOTE_ABORT,
    INVALID_CONTEXT_NUMBER,
    INVALID_CONTEXT_STATE,
    FATAL_ERROR,
    RESPONSE_TIMEOUT,
    /** Any other failure. */
    GENERAL_ERROR;

    private static final CompletionStatus[] ALL = values();

    static CompletionStatus of(int code) {
        return code >= 0 && code < ALL.length ? ALL[code] : GENERAL_ERROR;
    }
}

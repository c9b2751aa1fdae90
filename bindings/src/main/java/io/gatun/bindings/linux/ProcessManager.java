package io.gatun.bindings.linux;

import java.io.IOException;

/** Another launcher's service for its tasks: a store of text that every rank can read after a fence. */
public interface ProcessManager {
    int rank();

    int size() throws IOException;

    /** The text must be free of spaces and signs, as unpadded URL-safe base64 is. */
    void put(String key, String text) throws IOException;

    void fence() throws IOException;

    String get(int rank, String key) throws IOException;

    void abort(int status, String reason) throws IOException;

    void close() throws IOException;
}

package io.gatun.file;

/** The tags on a file's private communicator. */
final class Tags {
    static final int PLACES = 0;
    static final int DATA = 1;
    static final int POINTER = 2;

    private Tags() {}
}

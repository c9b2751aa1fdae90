package io.gatun.core.engine;

/** Something that the engine moves on at every poll, for as long as it is scheduled. */
interface Work {
    /** Returns 0 if it could do nothing. */
    int work();
}

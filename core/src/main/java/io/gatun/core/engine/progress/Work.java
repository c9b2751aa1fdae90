package io.gatun.core.engine.progress;

/** Something that the engine moves on at every poll, for as long as it is scheduled. */
public interface Work {
    /** Returns 0 if it could do nothing. */
    int work();
}

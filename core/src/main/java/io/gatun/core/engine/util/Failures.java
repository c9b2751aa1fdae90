package io.gatun.core.engine.util;

import io.gatun.core.GatunException;

/** The engine keeps one exception for each cause, and many calls may have to throw it. */
public final class Failures {
    private Failures() {}

    /** The same failure, with the stack of the calling thread. */
    public static GatunException here(GatunException kept) {
        return new GatunException(kept.kind(), String.valueOf(kept.getMessage()), kept.getCause());
    }
}

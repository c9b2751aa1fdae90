package io.gatun.core;

/** When a send ends. */
public enum SendMode {
    /** When its buffer may be used again. */
    STANDARD,
    /** When, besides, a receive has matched it. */
    SYNCHRONOUS
}

package io.gatun.core;

/**
 * What {@link Channel#agree} gives, the same in every rank that gets it. Immutable.
 *
 * @param flags the bitwise AND of the flags of all ranks outside {@code failed}, and perhaps of some in it
 * @param failed the ranks that were found to have died or closed their job
 */
public record Verdict(long flags, Group failed) {}

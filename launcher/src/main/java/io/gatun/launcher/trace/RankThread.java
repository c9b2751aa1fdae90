package io.gatun.launcher.trace;

/** One thread of one rank. */
record RankThread(int rank, long thread) {}

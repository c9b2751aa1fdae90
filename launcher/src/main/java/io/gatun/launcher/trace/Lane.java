package io.gatun.launcher.trace;

/** One thread of one rank. */
record Lane(int rank, long thread) {}

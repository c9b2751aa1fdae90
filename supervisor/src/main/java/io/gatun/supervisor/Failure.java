package io.gatun.supervisor;

/**
 * Why a job ended badly.
 *
 * @param status what the launcher should exit with, never 0
 * @param message one line that gives rank, host and cause
 */
public record Failure(int status, String message) {}

/**
 * Programs that are timed in a fresh JVM. They call the package {@code mpi} as a user's would, and have no lambda, stream
 * or string concatenation, so that what the JVM links and compiles is the library's.
 */
package io.gatun.benchmarks.programs;

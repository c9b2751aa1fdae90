/** The collectives that a communicator inherits, and what an {@link io.gatun.collectives.Algorithm} of your own needs. */
package io.gatun.collectives;

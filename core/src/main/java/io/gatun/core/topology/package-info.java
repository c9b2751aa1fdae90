/** Grids and graphs of ranks. */
package io.gatun.core.topology;

/** The operations of reductions and atomic accesses, and their kernels. */
package io.gatun.core.reduce;

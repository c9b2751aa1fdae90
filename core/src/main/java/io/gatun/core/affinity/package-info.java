/** The parts of a machine, and binding threads to them. It needs no job. */
package io.gatun.core.affinity;

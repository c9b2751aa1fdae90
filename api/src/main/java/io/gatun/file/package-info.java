/** Files that the ranks read and write together. Start at {@link io.gatun.file.ParallelFile}. */
package io.gatun.file;

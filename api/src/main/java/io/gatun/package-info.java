/** Jobs and communicators. Start at {@link io.gatun.Gatun}. */
package io.gatun;

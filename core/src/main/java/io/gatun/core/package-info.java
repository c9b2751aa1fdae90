/**
 * The primitives that communicators are made of, and that your own collectives can use: channels, requests, exposed
 * memory, loans and tasks. Start at {@link io.gatun.core.Channel}.
 */
package io.gatun.core;

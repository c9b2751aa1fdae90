/**
 * RDMA with no job or launcher: libibverbs and librdmacm behind checked, closeable objects. Start at {@link
 * io.gatun.verbs.Rdma}.
 *
 * <p>Any thread may use a {@link io.gatun.verbs.Resource}. Work requests and {@link io.gatun.verbs.Completions} belong
 * to one thread at a time; prepare them once and reuse them, and posting and polling allocate nothing.
 */
package io.gatun.verbs;

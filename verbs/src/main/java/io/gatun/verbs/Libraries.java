package io.gatun.verbs;

import io.gatun.bindings.rdma.IbVerbs;
import io.gatun.bindings.rdma.RdmaCm;

/** The two libraries, as one {@link Rdma} and its resources reach them. */
record Libraries(IbVerbs verbs, RdmaCm cm) {}

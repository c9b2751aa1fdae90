package io.gatun.verbs;

import io.gatun.bindings.rdma.IbVerbs;
import io.gatun.bindings.rdma.RdmaCm;

/** The two libraries, as one {@link Rdma} and its resources reach them. */
final class Libraries {
    final IbVerbs verbs;
    final RdmaCm cm;

    Libraries(IbVerbs verbs, RdmaCm cm) {
        this.verbs = verbs;
        this.cm = cm;
    }
}

package io.gatun.collectives;

import io.gatun.collectives.direct.Direct;
import io.gatun.collectives.direct.Posts;
import org.jspecify.annotations.Nullable;

/** The {@link Shortcut}s that one communicator planned last, in a bucket for each kind and for a few roots. */
final class Shortcuts {
    private static final int ROOT_BUCKETS = 4;
    private static final int PER_BUCKET = 6;

    private final Sequencer sequencer;
    private final @Nullable Shortcut[] newest = new Shortcut[Collective.COUNT * ROOT_BUCKETS];
    private @Nullable Shortcut spare;

    Shortcuts(Sequencer sequencer) {
        this.sequencer = sequencer;
    }

    private static int bucket(Collective kind, int root) {
        return kind.index * ROOT_BUCKETS + (root & (ROOT_BUCKETS - 1));
    }

    @Nullable
    Shortcut newest(Collective kind, int root) {
        return newest[bucket(kind, root)];
    }

    /** A shortcut for a call that has just been checked, if it can have one. No collective may be running. */
    @Nullable
    Shortcut add(Call call) {
        Shortcut added = spare != null ? spare : create(call);
        spare = added;
        if (added == null || !added.plan(call)) {
            return null;
        }
        int bucket = bucket(call.kind, call.root);
        added.older = newest[bucket];
        newest[bucket] = added;
        Shortcut lastKept = added;
        for (int kept = 1; kept < PER_BUCKET && lastKept.older != null; kept++) {
            lastKept = lastKept.older;
        }
        spare = lastKept.older;
        lastKept.older = null;
        return added;
    }

    private @Nullable Shortcut create(Call call) {
        Algorithms.Chosen chosen = call.size() > Choice.NODE ? null : call.team.builtIns.get(BuiltIn.DIRECT);
        Posts posts = chosen != null && chosen.algorithm() instanceof Direct direct ? direct.newPosts() : null;
        return chosen == null || posts == null ? null : new Shortcut(sequencer, chosen, posts);
    }
}

package mpi;

import io.gatun.core.Channel;

/** Translates ranks and tags between this dialect's numbers and the channel's. */
final class Envelope {
    /**
     * MPJ Express takes negative tags, and a channel does not. The small ones travel as the tags after this one, where
     * programs are least likely to have their own.
     */
    static final int TAG_UPPER_BOUND = 2_130_000_000;

    private static final int NEGATIVE_TAGS = 32768;

    private Envelope() {}

    static int destination(int rank) {
        if (rank < 0 && rank != MPI.PROC_NULL) {
            throw new MPIException("there is no rank " + rank);
        }
        return rank < 0 ? Channel.NO_RANK : rank;
    }

    static int source(int rank) {
        return rank == MPI.ANY_SOURCE ? Channel.ANY_SOURCE : destination(rank);
    }

    static int sentTag(int tag) {
        if (tag >= 0 && !standsForNegative(tag)) {
            return tag;
        }
        if (tag >= 0 || tag < -NEGATIVE_TAGS || tag == MPI.ANY_TAG) {
            throw new MPIException("%d is not a tag: a tag is from %d to %d, and not ANY_TAG"
                    .formatted(tag, -NEGATIVE_TAGS, TAG_UPPER_BOUND));
        }
        return TAG_UPPER_BOUND - tag;
    }

    static int wantedTag(int tag) {
        return tag == MPI.ANY_TAG ? Channel.ANY_TAG : sentTag(tag);
    }

    static int rankOf(int channelRank) {
        return channelRank >= 0 ? channelRank : channelRank == Channel.NO_RANK ? MPI.PROC_NULL : MPI.ANY_SOURCE;
    }

    static int tagOf(int channelTag) {
        return channelTag < 0 ? MPI.ANY_TAG : standsForNegative(channelTag) ? TAG_UPPER_BOUND - channelTag : channelTag;
    }

    private static boolean standsForNegative(int tag) {
        return tag > TAG_UPPER_BOUND && tag <= TAG_UPPER_BOUND + NEGATIVE_TAGS;
    }
}

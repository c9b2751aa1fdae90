package io.gatun.core.data;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Makes the layout of a list of blocks. It drops empty blocks and joins runs that touch. A list may have many millions,
 * so equal runs are one object, and the given offsets are copied only if they change.
 */
final class SequenceBuilder {
    private static final int MOST_KNOWN_RUNS = 1024;

    private final long[] given;
    private final Layout[] blocks;
    private final @Nullable Run[] knownRuns;
    private long[] offsets;
    private boolean copied;
    private int count;

    /** Takes the offsets with which {@link #add} will be called. */
    SequenceBuilder(long[] given) {
        this.given = given;
        offsets = given;
        blocks = new Layout[given.length];
        knownRuns = new Run[Math.min(MOST_KNOWN_RUNS, given.length) | 1];
    }

    void add(Layout block, long offset) {
        if (block.size == 0) {
            return;
        }
        if (!(block instanceof Run run)) {
            append(block, offset);
        } else if (count > 0
                && blocks[count - 1] instanceof Run last
                && last.swapsLike(run)
                && offsets[count - 1] + last.size == offset + run.offset) {
            blocks[count - 1] = runLike(run, Math.addExact(last.size, run.size));
        } else {
            append(runLike(run, run.size), offset + run.offset);
        }
    }

    /** A run at offset 0. */
    private Run runLike(Run model, long size) {
        int slot = (int) (size % knownRuns.length);
        Run run = knownRuns[slot];
        if (run == null || run.size != size || !run.swapsLike(model)) {
            run = model.shifted(-model.offset).withSize(size);
            knownRuns[slot] = run;
        }
        return run;
    }

    private void append(Layout block, long offset) {
        if (!copied && given[count] != offset) {
            offsets = given.clone();
            copied = true;
        }
        if (copied) {
            offsets[count] = offset;
        }
        blocks[count++] = block;
    }

    Layout build() {
        if (count < 2) {
            return count == 0 ? Run.plain(0) : blocks[0].shifted(offsets[0]);
        }
        int kept = 1;
        for (int i = 1; i < count && kept == 1; i++) {
            kept = blocks[i].equals(blocks[0]) ? 1 : count;
        }
        return new Sequence(
                kept == blocks.length ? blocks : Arrays.copyOf(blocks, kept),
                count == offsets.length ? offsets : Arrays.copyOf(offsets, count));
    }
}

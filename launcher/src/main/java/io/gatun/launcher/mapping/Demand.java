package io.gatun.launcher.mapping;

import java.util.List;

/**
 * What one program asks of the mapper.
 *
 * @param ranks how many, or {@link #ALL_THAT_FIT}
 */
public record Demand(int ranks, List<Slots> hosts) {
    public static final int ALL_THAT_FIT = 0;
}

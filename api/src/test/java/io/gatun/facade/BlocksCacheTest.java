package io.gatun.facade;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.collectives.Blocks;
import io.gatun.core.data.Datatype;
import java.lang.ref.WeakReference;
import org.junit.jupiter.api.Test;

class BlocksCacheTest {
    @Test
    void keepsNoDatatypeAlive() {
        BlocksCache cache = new BlocksCache();
        WeakReference<Datatype> used = useOnce(cache);
        System.gc();
        assertThat(used.refersTo(null)).isTrue();
        assertThat(cache.of(new int[] {1}, null, Datatype.INT)).isNotNull();
    }

    private static WeakReference<Datatype> useOnce(BlocksCache cache) {
        Datatype type = Datatype.INT.vector(3, 1, 8);
        Datatype[] types = cache.spareTypes(1);
        types[0] = type;
        Blocks _ = cache.of(new int[] {1}, new int[] {0}, types);
        Blocks _ = cache.of(new int[] {1}, null, type);
        return new WeakReference<>(type);
    }
}

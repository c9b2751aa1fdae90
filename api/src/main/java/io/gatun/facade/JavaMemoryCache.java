package io.gatun.facade;

import io.gatun.core.data.Datatype;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link JavaMemory} of an array or buffer, without allocating if it was used lately. Only weak references
 * lead to the entries, so the cache keeps nothing alive, and a collection may empty it. Thread-safe.
 */
public final class JavaMemoryCache {
    private static final int SLOTS = 1024;

    // Races are harmless: a thread sees an entry whole or not at all, and checks whose it is.
    @SuppressWarnings("unchecked") // Java has no generic arrays.
    private final @Nullable WeakReference<JavaMemory>[] slots =
            (WeakReference<JavaMemory>[]) new WeakReference<?>[SLOTS];

    public JavaMemory of(@Nullable Object source) {
        if (source == null) {
            return JavaMemory.NONE;
        }
        int index = System.identityHashCode(source) & (SLOTS - 1);
        WeakReference<JavaMemory> slot = slots[index];
        JavaMemory known = slot == null ? null : slot.get();
        return known != null && known.isOf(source) ? known : add(source, index);
    }

    /** As {@link #of(Object)}, but copies no more of a {@code boolean[]} than {@code count} elements reach. */
    public JavaMemory of(@Nullable Object source, int count, Datatype type) {
        return source instanceof boolean[] flags && count > 0 && type.extent() < flags.length
                ? JavaMemory.copyOf(flags, Math.clamp(type.spanEnd(count), 0, flags.length))
                : of(source);
    }

    private JavaMemory add(Object source, int index) {
        JavaMemory memory = JavaMemory.of(source);
        if (!memory.isCopy()) {
            slots[index] = new WeakReference<>(memory);
        }
        return memory;
    }
}

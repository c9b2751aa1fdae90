package io.gatun.facade;

import io.gatun.core.data.Datatype;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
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

    private final Map<MemorySegment.Scope, WeakReference<MemorySegment>> allocations =
            Collections.synchronizedMap(new WeakHashMap<>());

    public JavaMemory of(@Nullable Object source) {
        if (source == null) {
            return JavaMemory.NONE;
        }
        int index = System.identityHashCode(source) & (SLOTS - 1);
        JavaMemory known = find(source, index);
        return known != null ? known : findBesideOrAdd(source, index);
    }

    private @Nullable JavaMemory find(Object source, int index) {
        WeakReference<JavaMemory> slot = slots[index];
        JavaMemory known = slot == null ? null : slot.get();
        return known != null && known.isOf(source) ? known : null;
    }

    /**
     * The memory of {@code count} elements. No more of a {@code boolean[]} is copied than they reach. If the type has
     * negative offsets, they may lead from a slice back into its array or its {@linkplain #remember remembered} memory.
     */
    public JavaMemory of(@Nullable Object source, int count, Datatype type) {
        if (source instanceof boolean[] flags && count > 0 && type.extent() >= 0 && type.extent() < flags.length) {
            return JavaMemory.copyOf(flags, 0, Math.clamp(type.spanEnd(count), 0, flags.length));
        }
        JavaMemory memory = of(source);
        return type.isContiguous() || (type.trueLowerBound() >= 0 && type.extent() >= 0) ? memory : widened(memory);
    }

    /** Notes memory with a scope of its own that buffers will be views of. */
    public void remember(MemorySegment whole) {
        allocations.put(whole.scope(), new WeakReference<>(whole));
    }

    private JavaMemory widened(JavaMemory slice) {
        WeakReference<MemorySegment> known = allocations.get(slice.segment().scope());
        MemorySegment whole = known != null
                ? known.get()
                : slice.segment().heapBase().map(array -> of(array).segment()).orElse(null);
        return whole == null ? slice : slice.within(whole);
    }

    /** An entry that loses its slot moves to the one beside it, so two buffers in turn do not keep evicting each other. */
    private JavaMemory findBesideOrAdd(Object source, int index) {
        JavaMemory known = find(source, index ^ 1);
        if (known != null) {
            return known;
        }
        JavaMemory memory = JavaMemory.of(source);
        if (!memory.isCopy()) {
            WeakReference<JavaMemory> evicted = slots[index];
            if (evicted != null && !evicted.refersTo(null)) {
                slots[index ^ 1] = evicted;
            }
            slots[index] = new WeakReference<>(memory);
        }
        return memory;
    }
}

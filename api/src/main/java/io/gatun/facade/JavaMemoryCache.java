package io.gatun.facade;

import io.gatun.bindings.linux.NoInline;
import io.gatun.core.data.Datatype;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Finds the {@link JavaMemory} of an array or buffer, without allocating if it was used lately. Only weak references
 * lead to the entries, so the cache keeps nothing alive, and a collection may empty it. Thread-safe: a thread sees an
 * entry whole or not at all, and checks whose it is.
 *
 * <p>Pass on {@code memory.segment()} with {@code memory.view(type)}, and after writing to it call {@code
 * memory.copyBack()}.
 */
@SuppressWarnings("ReferenceEquality") // Buffers with equal contents are still different memory.
public final class JavaMemoryCache {
    private static final int SLOT_COUNT = 1024;
    private static final int LOOK_UPS_TO_PROMOTE = 32;

    @SuppressWarnings("unchecked") // Java has no generic arrays.
    private static final @Nullable WeakReference<JavaMemory>[] SLOTS =
            (WeakReference<JavaMemory>[]) new WeakReference<?>[SLOT_COUNT];

    // Most loops send from one buffer and receive into another, and these spare them the hash, which is a native call.
    private static WeakReference<JavaMemory> last = new WeakReference<>(JavaMemory.NONE);
    private static WeakReference<JavaMemory> beforeLast = last;

    private JavaMemoryCache() {}

    public static JavaMemory of(@Nullable Object source) {
        JavaMemory known = last.get();
        if (known != null && known.source == source) {
            return known;
        }
        known = beforeLast.get();
        return known != null && known.source == source ? known : lookUp(source);
    }

    /**
     * The memory of {@code count} elements. No more of a {@code boolean[]} is copied than they reach. If the type has
     * negative offsets, they may lead from a slice back into what it is a slice of.
     */
    public static JavaMemory of(@Nullable Object source, int count, Datatype type) {
        return type.isContiguous() && !(source instanceof boolean[]) ? of(source) : reachedBy(source, count, type);
    }

    private static JavaMemory reachedBy(@Nullable Object source, int count, Datatype type) {
        if (source instanceof boolean[] flags && count > 0 && type.extent() >= 0 && type.extent() < flags.length) {
            return JavaMemory.copyOf(flags, 0, Math.clamp(type.spanEnd(count), 0, flags.length));
        }
        JavaMemory memory = of(source);
        return memory.isCopy() || (type.trueLowerBound() >= 0 && type.extent() >= 0) ? memory : memory.widened();
    }

    /** An entry that loses its slot moves to the one beside it, so two buffers in turn do not keep evicting each other. */
    @NoInline
    private static JavaMemory lookUp(@Nullable Object source) {
        if (source == null) {
            return JavaMemory.NONE;
        }
        int index = System.identityHashCode(source) & (SLOT_COUNT - 1);
        for (int side = 0; side < 2; side++) {
            WeakReference<JavaMemory> slot = SLOTS[index ^ side];
            JavaMemory known = slot == null ? null : slot.get();
            if (slot != null && known != null && known.source == source) {
                // Seldom, or threads with a buffer each would keep taking the two fields from each other's caches.
                if (++known.lookUps >= LOOK_UPS_TO_PROMOTE) {
                    known.lookUps = 0;
                    promote(slot);
                }
                return known;
            }
        }
        return add(source, index);
    }

    @NoInline
    private static JavaMemory add(Object source, int index) {
        JavaMemory memory = JavaMemory.of(source);
        if (!memory.isCopy()) {
            WeakReference<JavaMemory> evicted = SLOTS[index];
            if (evicted != null && !evicted.refersTo(null)) {
                SLOTS[index ^ 1] = evicted;
            }
            WeakReference<JavaMemory> entry = new WeakReference<>(memory);
            SLOTS[index] = entry;
            promote(entry);
        }
        return memory;
    }

    private static void promote(WeakReference<JavaMemory> entry) {
        beforeLast = last;
        last = entry;
    }
}

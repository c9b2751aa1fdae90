package io.gatun.core.engine.wire;

import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/** Gives the transfers in flight with one peer the small numbers by which frames name them. */
public final class Slots<T> {
    private final List<@Nullable T> items = new ArrayList<>();
    private final IntArrayList free = new IntArrayList();

    public int add(T item) {
        if (free.isEmpty()) {
            items.add(item);
            return items.size() - 1;
        }
        int slot = free.removeAt(free.size() - 1);
        items.set(slot, item);
        return slot;
    }

    /** The number that {@link #add} would give. */
    public int next() {
        return free.isEmpty() ? items.size() : free.getInt(free.size() - 1);
    }

    /** Takes any number, since it comes from the wire. */
    public T get(int slot) {
        T item = slot >= 0 && slot < items.size() ? items.get(slot) : null;
        if (item == null) {
            throw new BadFrameException("it named transfer " + slot + ", which is not in flight");
        }
        return item;
    }

    public void remove(int slot) {
        items.set(slot, null);
        free.addInt(slot);
    }

    public boolean isEmpty() {
        return free.size() == items.size();
    }

    public List<T> toList() {
        List<T> present = new ArrayList<>();
        for (T item : items) {
            if (item != null) {
                present.add(item);
            }
        }
        return present;
    }
}

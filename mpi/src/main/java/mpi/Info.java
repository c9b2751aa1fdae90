package mpi;

import static mpi.Errors.WORLD;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Hints as keys and values, in the order in which they were first set. Thread-safe. */
@SuppressWarnings("AvoidCommonTypeNames") // Programs are written against this name.
public final class Info implements Freeable, Cloneable {
    private @Nullable Supplier<Map<String, String>> initial;
    private @Nullable Map<String, String> entries;

    public Info() throws MPIException {
        this(Map::of);
        Job.checkRunning();
    }

    /** An object whose entries are worked out when first asked for, or the null handle. */
    Info(@Nullable Supplier<Map<String, String>> initial) {
        this.initial = initial;
    }

    static Info copyOf(Map<String, String> hints) {
        Map<String, String> copy = snapshot(hints);
        return new Info(() -> copy);
    }

    /** A copy of the entries of an argument; null and the null handle have none. */
    static Map<String, String> hints(@Nullable Info info) {
        return info == null || info.isNull() ? Map.of() : snapshot(info.entries());
    }

    /** A synchronized map is safe to iterate only under its own lock. */
    static Map<String, String> snapshot(Map<String, String> hints) {
        synchronized (hints) {
            return new LinkedHashMap<>(hints);
        }
    }

    private synchronized Map<String, String> entries() {
        if (initial != null) {
            entries = Collections.synchronizedMap(new LinkedHashMap<>(initial.get()));
            initial = null;
        }
        return Failure.required(entries, MPI.ERR_INFO, "the Info");
    }

    public void set(String key, String value) throws MPIException {
        WORLD.run(() -> entries().put(checkKey(key), check(value, MPI.MAX_INFO_VAL, MPI.ERR_INFO_VALUE, "value")));
    }

    /** The key's value, or null. */
    public @Nullable String get(String key) throws MPIException {
        return WORLD.<@Nullable String>call(() -> entries().get(checkKey(key)));
    }

    public void delete(String key) throws MPIException {
        WORLD.run(() -> {
            if (entries().remove(checkKey(key)) == null) {
                throw new Failure(MPI.ERR_INFO_NOKEY, "the Info has no key \"" + key + "\"");
            }
        });
    }

    public int size() throws MPIException {
        return WORLD.call(() -> entries().size());
    }

    public String getKey(int i) throws MPIException {
        return WORLD.call(() -> {
            List<String> keys = List.copyOf(entries().keySet());
            if (i < 0 || i >= keys.size()) {
                throw new Failure(MPI.ERR_INFO_KEY, "an Info of " + keys.size() + " keys has no key number " + i);
            }
            return keys.get(i);
        });
    }

    @Override
    public Info clone() {
        return Clones.of(this::dup);
    }

    public Info dup() throws MPIException {
        return WORLD.call(() -> copyOf(entries()));
    }

    @Override
    public synchronized void free() throws MPIException {
        Job.checkRunning();
        initial = null;
        entries = null;
    }

    public synchronized boolean isNull() {
        return initial == null && entries == null;
    }

    private static String checkKey(String key) {
        return check(key, MPI.MAX_INFO_KEY, MPI.ERR_INFO_KEY, "key");
    }

    /** The limits count C's terminating zero. */
    private static String check(@Nullable String text, int limit, int errorClass, String what) {
        if (text == null || text.isEmpty() || text.length() >= limit) {
            throw new Failure(
                    errorClass, "the %s \"%s\" must have 1 to %d characters".formatted(what, text, limit - 1));
        }
        return text;
    }
}

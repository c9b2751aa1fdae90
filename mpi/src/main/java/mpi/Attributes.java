package mpi;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The values that a program has attached to one handle. They go in and come out as copies. Thread-safe. */
final class Attributes {
    /** The keys of one kind of handle. */
    static final class Keys {
        // Above the predefined keys. One counter for all kinds, so a key of another kind is always an error.
        private static final AtomicInteger NEXT = new AtomicInteger(12);

        private final Set<Integer> live = ConcurrentHashMap.newKeySet();

        int create() throws MPIException {
            Job.checkRunning();
            int key = NEXT.getAndIncrement();
            live.add(key);
            return key;
        }

        void free(int key) throws MPIException {
            Errors.WORLD.run(() -> live.remove(check(key)));
        }

        private int check(int key) {
            if (!live.contains(key)) {
                throw new Failure(MPI.ERR_KEYVAL, key + " is not a key from createKeyval for this kind of handle");
            }
            return key;
        }
    }

    private final Keys keys;
    private final Map<Integer, Optional<Object>> values = new ConcurrentHashMap<>();

    Attributes(Keys keys) {
        this.keys = keys;
    }

    void set(int key, @Nullable Object value) {
        values.put(keys.check(key), Optional.ofNullable(value).map(Attributes::copy));
    }

    @Nullable
    Object get(int key) {
        return values.getOrDefault(knownKey(key), Optional.empty())
                .map(Attributes::copy)
                .orElse(null);
    }

    void delete(int key) {
        values.remove(knownKey(key));
    }

    /** A freed key lives on while a value is attached with it. */
    private int knownKey(int key) {
        return values.containsKey(key) ? key : keys.check(key);
    }

    void copyFrom(Attributes other) {
        values.putAll(other.values);
    }

    private static Object copy(Object value) {
        // The classes are remembered, because the loader of this one may not know the program's.
        Map<String, Class<?>> classes = new HashMap<>();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            try (var out = new ObjectOutputStream(bytes) {
                @Override
                protected void annotateClass(Class<?> type) {
                    classes.put(type.getName(), type);
                }
            }) {
                out.writeObject(value);
            }
            try (var in = new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())) {
                @Override
                protected Class<?> resolveClass(ObjectStreamClass type) throws IOException, ClassNotFoundException {
                    Class<?> known = classes.get(type.getName());
                    return known != null ? known : super.resolveClass(type);
                }
            }) {
                return in.readObject();
            }
        } catch (IOException | ClassNotFoundException e) {
            throw new Failure(MPI.ERR_ARG, "an attribute must be serializable, but copying this one gave " + e, e);
        }
    }
}

package io.gatun.collectives;

import io.gatun.core.GatunException;
import io.gatun.core.GatunException.Kind;
import io.gatun.core.Setting;
import io.gatun.core.Settings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The algorithms of one communicator. A table chooses for each call, unless one is forced. All ranks must force the same
 * ones between the same collectives, on the thread that starts those; a difference is reported as a mismatch.
 */
public final class Algorithms {
    public static final Setting FORCED = new Setting(
            "algorithms", "", "Algorithms to force on every communicator, such as allreduce=ring,broadcast=binomial");

    /** An algorithm, built in or registered. */
    sealed interface Named permits BuiltIn, Chosen {
        String label();

        Chosen on(Team team);
    }

    /** An algorithm that is ready for a team. */
    record Chosen(String label, int hash, Algorithm algorithm) implements Named {
        Chosen(String label, Algorithm algorithm) {
            this(label, label.hashCode(), algorithm);
        }

        @Override
        public Chosen on(Team team) {
            return this;
        }
    }

    private record Registered(Collective kind, Chosen chosen) {}

    private final List<Registered> registered = new ArrayList<>();
    private final @Nullable Named[] forced = new Named[Collective.COUNT];
    private @Nullable Chosen last;

    Algorithms(Settings settings) {
        for (String entry : settings.text(FORCED).toLowerCase(Locale.ROOT).split(",", -1)) {
            if (!entry.isBlank()) {
                String[] parts = entry.split("=", 2);
                force(kindNamed(parts[0].strip()), parts.length == 2 ? parts[1].strip() : "");
            }
        }
    }

    private static Collective kindNamed(String name) {
        for (Collective kind : Collective.values()) {
            if (kind.toString().equals(name)) {
                return kind;
            }
        }
        throw new GatunException(
                Kind.ARGUMENT,
                "%s names the collective '%s', which is not one of %s"
                        .formatted(FORCED.variable(), name, Arrays.toString(Collective.values())));
    }

    private List<Named> candidates(Collective kind) {
        List<Named> all = new ArrayList<>(Choice.algorithmsFor(kind));
        registered.stream().filter(entry -> entry.kind == kind).forEach(entry -> all.add(entry.chosen));
        return all;
    }

    /** The names that {@link #force} takes. */
    public List<String> names(Collective kind) {
        return candidates(kind).stream().map(Named::label).toList();
    }

    /** Adds an algorithm under a new name, and forces it. */
    public void register(Collective kind, String name, Algorithm algorithm) {
        if (names(kind).contains(name)) {
            throw new GatunException(Kind.ARGUMENT, kind + " already has an algorithm named '" + name + "'");
        }
        registered.add(new Registered(kind, new Chosen(name, algorithm)));
        force(kind, name);
    }

    /** Uses this algorithm for every later call that it {@linkplain Algorithm#suits suits}. */
    public void force(Collective kind, String name) {
        int index = names(kind).indexOf(name);
        if (index < 0) {
            throw new GatunException(
                    Kind.ARGUMENT, "%s has no algorithm '%s', only %s".formatted(kind, name, names(kind)));
        }
        forced[kind.index] = candidates(kind).get(index);
    }

    /** Lets the table choose again. */
    public void unforce(Collective kind) {
        forced[kind.index] = null;
    }

    /** The name of the forced algorithm, or null if the table chooses. */
    public @Nullable String forcedName(Collective kind) {
        Named named = forced[kind.index];
        return named == null ? null : named.label();
    }

    /** Replaces what is registered and forced here with what is there now. Every derived communicator starts so. */
    public void inherit(Algorithms parent) {
        List<Registered> inherited = new ArrayList<>(parent.registered);
        System.arraycopy(parent.forced, 0, forced, 0, forced.length);
        registered.clear();
        for (Registered entry : inherited) {
            Chosen own = new Chosen(entry.chosen.label, entry.chosen.algorithm.forNewCommunicator());
            registered.add(new Registered(entry.kind, own));
            if (own.label.equals(forcedName(entry.kind))) {
                forced[entry.kind.index] = own;
            }
        }
    }

    /** The name of the algorithm that the last collective used, once it has ended; null before the first. */
    public @Nullable String lastUsed() {
        return last == null ? null : last.label();
    }

    @Nullable
    Named forced(Collective kind) {
        return forced[kind.index];
    }

    Chosen choose(Call call, @Nullable Named wish) {
        Chosen wished = wish == null || call.team.hasRemote() ? null : wish.on(call.team);
        return wished != null && wished.algorithm.suits(call) ? wished : Choice.of(call);
    }

    @SuppressWarnings("ReferenceEquality") // Storing an unchanged reference would cost the collector's write barrier.
    void use(Chosen chosen) {
        if (last != chosen) {
            last = chosen;
        }
    }
}

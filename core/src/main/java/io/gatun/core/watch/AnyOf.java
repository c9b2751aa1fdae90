package io.gatun.core.watch;

import io.gatun.core.Request;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The condition that one of some requests has ended, in a form that lets a hang report name them. */
public abstract class AnyOf implements BooleanSupplier {
    private final @Nullable Request[] requests;

    protected AnyOf(@Nullable Request[] requests) {
        this.requests = requests;
    }

    public final @Nullable Request[] requests() {
        return requests;
    }
}

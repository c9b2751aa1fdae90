package io.gatun.core.engine.progress;

import io.gatun.core.GatunException;
import io.gatun.core.Request;
import io.gatun.core.watch.AnyOf;
import io.gatun.core.watch.CallSite;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** A wait for a condition that its own thread checks between polls. */
public class Condition extends Operation {
    private static final int MOST_NAMED = 6;

    private final BooleanSupplier condition;

    public Condition(Progress progress, BooleanSupplier condition) {
        super(progress);
        this.condition = condition;
        activate();
    }

    @Override
    public void begin() {}

    @Override
    public boolean drive() {
        progress.callbacks++;
        try {
            if (!hasEnded() && condition.getAsBoolean()) {
                end();
            }
        } finally {
            progress.callbacks--;
        }
        return hasEnded();
    }

    @Override
    public boolean isDrivenByWaiter() {
        return true;
    }

    @Override
    public void abandon(GatunException reason) {
        fail(reason);
    }

    private List<Request> requests(AnyOf several) {
        return Arrays.stream(several.requests()).filter(Objects::nonNull).toList();
    }

    @Override
    public String awaited() {
        List<Request> requests = condition instanceof AnyOf several ? requests(several) : List.of();
        return requests.stream()
                        .limit(MOST_NAMED)
                        .map(request -> request instanceof Operation known ? known.awaited() : "a request")
                        .collect(Collectors.joining(" or "))
                + (requests.size() > MOST_NAMED ? " or " + (requests.size() - MOST_NAMED) + " more" : "");
    }

    @Override
    public boolean asksProgram() {
        return condition instanceof AnyOf several
                ? !requests(several).stream().allMatch(CallSite::isLibrary)
                : !CallSite.isLibrary(condition);
    }

    @Override
    public String toString() {
        return "a wait";
    }
}

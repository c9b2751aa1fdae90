package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Doubles;
import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.GatunApi;
import io.gatun.benchmarks.rank.MpiApi;
import io.gatun.benchmarks.rank.RemoteAccess;
import io.gatun.benchmarks.rank.Trial;
import java.util.List;
import java.util.Set;

/** The first rank of each pair accesses the window of the second and flushes, within one lock. The twin of one_sided.c. */
final class OneSided {
    static final List<Case> CASES = List.of(
            of("put", OneSided::put),
            of("get", OneSided::get),
            of("accumulate", OneSided::accumulate),
            of("fetch_and_op", OneSided::fetchAndOp).onlyAt(Double.BYTES));

    private OneSided() {}

    private static Case of(String name, Case.Opener opener) {
        return Case.of(name, opener).forRanks(PointToPoint.PAIRS).forApis(Set.of(GatunApi.NAME, MpiApi.NAME)::contains);
    }

    private abstract static class Accessing implements Trial {
        final Fixture f;
        final RemoteAccess window;
        final boolean isOrigin;

        Accessing(Fixture f, Doubles memory) throws Exception {
            this.f = f;
            window = f.api().window(memory, f.n());
            isOrigin = f.leads() && f.isPaired();
        }

        /** The target takes no part in a step, so a check makes one of its own, on a cleared window. */
        @Override
        public void check(int root) throws Exception {
            f.api().barrier();
            f.clear();
            f.api().barrier();
            step(root);
            f.api().barrier();
            if (!f.leads()) {
                f.expect(0, f.n(), f.partner(), 0);
            }
        }

        @Override
        public void close() throws Exception {
            window.close();
        }
    }

    private static Trial put(Fixture f) throws Exception {
        return new Accessing(f, f.receive()) {
            @Override
            public void step(int root) throws Exception {
                if (isOrigin) {
                    f.produce(f.n());
                    window.put(f.send(), f.n(), f.partner());
                }
            }
        };
    }

    private static Trial get(Fixture f) throws Exception {
        return new Accessing(f, f.send()) {
            @Override
            public void step(int root) throws Exception {
                if (isOrigin) {
                    window.get(f.receive(), f.n(), f.partner());
                    f.consume(f.n());
                }
            }

            @Override
            public void check(int root) {
                if (isOrigin) {
                    f.expect(0, f.n(), f.partner(), 0);
                }
            }
        };
    }

    private static Trial accumulate(Fixture f) throws Exception {
        return new Accessing(f, f.receive()) {
            @Override
            public void step(int root) throws Exception {
                if (isOrigin) {
                    f.produce(f.n());
                    window.accumulate(f.send(), f.n(), f.partner());
                }
            }
        };
    }

    private static Trial fetchAndOp(Fixture f) throws Exception {
        Doubles result = f.receive().from(1);
        return new Accessing(f, f.receive()) {
            @Override
            public void step(int root) throws Exception {
                if (isOrigin) {
                    window.fetchAndAdd(f.send(), result, f.partner());
                }
            }

            @Override
            public void check(int root) throws Exception {
                super.check(root);
                f.api().barrier();
                step(root);
                if (isOrigin) {
                    f.expect(1, 1, f.rank(), 0);
                }
            }
        };
    }
}

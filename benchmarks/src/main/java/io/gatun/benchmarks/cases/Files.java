package io.gatun.benchmarks.cases;

import io.gatun.benchmarks.rank.Fixture;
import io.gatun.benchmarks.rank.GatunApi;
import io.gatun.benchmarks.rank.MpiApi;
import io.gatun.benchmarks.rank.StridedFile;
import io.gatun.benchmarks.rank.Trial;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** The ranks' blocks take turns in one file, which stays in the page cache. The twin of files.c. */
final class Files {
    static final List<Case> CASES = List.of(writing("write_strided", 1), writing("write_rows", 512));

    private Files() {}

    private static Case writing(String name, int doubles) {
        return Case.of(name, f -> trial(f, Math.min(doubles, f.n())))
                .forApis(Set.of(GatunApi.NAME, MpiApi.NAME)::contains);
    }

    private static Trial trial(Fixture f, int block) throws Exception {
        int blocks = f.n() / block;
        long id = (long) f.api().max((double) System.nanoTime());
        StridedFile file = f.api().newFile(Path.of(System.getProperty("java.io.tmpdir"), "gatun-bench-" + id));
        file.interleave(blocks, block);
        return new Trial() {
            @Override
            public void step(int root) throws Exception {
                f.produce(blocks * block);
                file.writeAll(f.send(), blocks * block);
            }

            @Override
            public void check(int root) throws Exception {
                f.api().barrier();
                file.readWhole(f.receive(), blocks * block * f.ranks());
                for (int i = 0; i < blocks * f.ranks(); i++) {
                    f.expect(i * block, block, i % f.ranks(), i / f.ranks() * block);
                }
                file.interleave(blocks, block);
            }

            @Override
            public void close() throws Exception {
                file.close();
                f.api().barrier();
            }
        };
    }
}

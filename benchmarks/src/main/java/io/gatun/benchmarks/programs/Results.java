package io.gatun.benchmarks.programs;

import io.gatun.benchmarks.rank.WrongResult;

/** How a program checks what it computed. */
final class Results {
    private Results() {}

    static void expectNear(double found, double expected, int element) {
        if (!(Math.abs(found - expected) < 1e-6)) {
            throw new WrongResult("element %d is %s, expected %s".formatted(element, found, expected));
        }
    }
}

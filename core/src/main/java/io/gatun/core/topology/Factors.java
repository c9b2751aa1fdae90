package io.gatun.core.topology;

import java.util.stream.IntStream;

/** Searches for the factors of a number whose largest and smallest differ least. */
final class Factors {
    private final int[] divisors;
    private final int[] current;
    private int[] best;

    private Factors(int number, int count) {
        divisors = IntStream.rangeClosed(1, (int) Math.sqrt(number))
                .filter(divisor -> number % divisor == 0)
                .flatMap(divisor -> IntStream.of(divisor, number / divisor))
                .distinct()
                .sorted()
                .toArray();
        current = new int[count];
        best = IntStream.range(0, count).map(i -> i == 0 ? number : 1).toArray();
    }

    /** {@code count} factors of {@code number}, largest first. Among equally close ones, the smallest come first. */
    static int[] balanced(int number, int count) {
        Factors search = new Factors(number, count);
        if (count > 1) {
            search.choose(0, number, number);
        }
        return search.best;
    }

    private void choose(int index, int left, int largest) {
        if (index == current.length) {
            if (left == 1 && spread(current) < spread(best)) {
                best = current.clone();
            }
            return;
        }
        for (int divisor : divisors) {
            if (divisor > largest) {
                return;
            }
            current[index] = divisor;
            if (left % divisor == 0 && current[0] - divisor < spread(best)) {
                choose(index + 1, left / divisor, divisor);
            }
        }
    }

    private static int spread(int[] factors) {
        return factors[0] - factors[factors.length - 1];
    }
}

package io.gatun;

import io.gatun.core.ProcessId;

/**
 * What a process shows to the processes of another job.
 *
 * @param key two processes that have seen each other's prove that to connect over a network
 * @param card the text of its {@link Card}
 */
record Passport(ProcessId process, String key, String card) {
    static Passport parse(String line) {
        String[] fields = line.split(" ", 4);
        return new Passport(
                new ProcessId(Long.parseLong(fields[0]), Integer.parseInt(fields[1])), fields[2], fields[3]);
    }

    String line() {
        return process.job() + " " + process.rank() + " " + key + " " + card;
    }

    Card parsedCard() {
        return Card.parse(card, process.rank());
    }

    /** Leaves the key out. */
    @Override
    public String toString() {
        return "the passport of " + process;
    }
}

package io.gatun.internal.dynamic;

import io.gatun.core.ProcessId;
import io.gatun.internal.wiring.AddressRecord;

/**
 * What a process shows to the processes of another job.
 *
 * @param key two processes that have seen each other's prove that to connect over a network
 * @param addresses the text of its {@link AddressRecord}
 */
record Credentials(ProcessId process, String key, String addresses) {
    static Credentials parse(String line) {
        String[] fields = line.split(" ", 4);
        return new Credentials(
                new ProcessId(Long.parseLong(fields[0]), Integer.parseInt(fields[1])), fields[2], fields[3]);
    }

    String line() {
        return process.job() + " " + process.rank() + " " + key + " " + addresses;
    }

    AddressRecord addressRecord() {
        return AddressRecord.parse(addresses, process.rank());
    }

    /** Leaves the key out. */
    @Override
    public String toString() {
        return "the credentials of " + process;
    }
}

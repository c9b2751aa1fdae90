package io.gatun.launcher;

import io.gatun.launcher.input.BadInput;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Turns those of Open MPI's {@code --mca} settings that have a meaning here into Gatun's variables. */
final class McaSettings {
    static final String INTERFACES = "GATUN_INTERFACES";
    static final String TRANSPORTS = "GATUN_TRANSPORTS";

    final Map<String, String> variables = new LinkedHashMap<>();
    final List<String> ignored = new ArrayList<>();

    /** Takes each setting as {@code NAME=VALUE}. */
    McaSettings(List<String> settings) {
        for (String setting : settings) {
            String[] pair = setting.split("=", 2);
            switch (pair[0]) {
                case "btl" -> chooseTransports(pair[1]);
                case "btl_tcp_if_include" -> variables.put(INTERFACES, pair[1]);
                case "btl_tcp_if_exclude" -> variables.put(INTERFACES, "^" + pair[1]);
                default -> ignored.add(pair[0]);
            }
        }
    }

    private void chooseTransports(String components) {
        boolean excludes = components.startsWith("^");
        Set<String> transports = new LinkedHashSet<>();
        for (String component : components.substring(excludes ? 1 : 0).split(",", -1)) {
            switch (component.strip().toLowerCase(Locale.ROOT)) {
                case "vader", "sm", "smcuda" -> transports.add("shm");
                case "tcp" -> transports.add("tcp");
                case "openib" -> transports.add("verbs");
                // Other ways to an RDMA adapter: asking for one asks for RDMA, but shunning one does not shun it.
                case "uct", "ofi", "usnic" -> transports.addAll(excludes ? List.of() : List.of("verbs"));
                case "self" -> {}
                default ->
                    throw new BadInput(
                            "--mca btl takes self, vader, sm, tcp, openib, uct or ofi, not '" + component + "'");
            }
        }
        if (!transports.isEmpty()) {
            variables.put(TRANSPORTS, (excludes ? "^" : "") + String.join(",", transports));
        }
    }
}

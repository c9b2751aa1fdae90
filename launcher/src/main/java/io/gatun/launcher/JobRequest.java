package io.gatun.launcher;

import io.gatun.core.affinity.CpuTopology;
import io.gatun.core.control.JoinInfo;
import io.gatun.core.trace.TraceStream;
import io.gatun.launcher.files.Allocation;
import io.gatun.launcher.files.HostFile;
import io.gatun.launcher.input.BadInput;
import io.gatun.launcher.input.Line;
import io.gatun.launcher.mapping.Demand;
import io.gatun.launcher.mapping.Host;
import io.gatun.launcher.mapping.Mapper;
import io.gatun.launcher.mapping.Placement;
import io.gatun.launcher.mapping.Policy;
import io.gatun.launcher.mapping.RankFile;
import io.gatun.launcher.mapping.Slots;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** What a command line asks for, with its files read and checked. Making one starts nothing. */
final class JobRequest {
    /** A command, with the variables that its ranks get on top of those of their host. */
    record Program(List<String> command, Path directory, Map<String, String> environment) {}

    /** The options of all sections. Those that concern the whole job count wherever they stand. */
    final Section options;

    final List<Program> programs = new ArrayList<>();
    final McaSettings mca;

    private final Map<String, String> environment;
    private final Map<String, List<Slots>> hostFiles = new HashMap<>();
    private final List<Demand> demands = new ArrayList<>();
    private final Policy policy;
    private final List<RankFile.Entry> rankFile;

    JobRequest(List<Section> sections, Map<String, String> environment) {
        this.environment = environment;
        options = Section.merge(sections);
        mca = new McaSettings(options.all(RunOption.MCA));
        Section first = sections.getFirst();
        List<Slots> allocation = Allocation.read(environment);
        for (Section own : sections) {
            if (!own.command().isEmpty()) {
                Section section = first.command().isEmpty() ? Section.merge(List.of(first, own)) : own;
                int ranks = section.value(RunOption.RANKS)
                        .map(count -> BadInput.number("-n", count, 1, JoinInfo.MAX_RANKS))
                        .orElse(Demand.ALL_THAT_FIT);
                demands.add(new Demand(ranks, hosts(own, first, allocation)));
                Path directory = Path.of(section.value(RunOption.DIRECTORY).orElse(""));
                programs.add(new Program(own.command(), directory.toAbsolutePath(), variables(section)));
            }
        }
        if (programs.isEmpty()) {
            throw new BadInput("there is no program to run; see gatun run --help");
        }

        // Open MPI 5 spells the rank file as a way of mapping.
        String mapBy = mapBy();
        String fileInMapBy = mapBy.replaceFirst("(?i)^rankfile:file=", "");
        boolean mapsByFile = !fileInMapBy.equals(mapBy);
        policy = new Policy(
                mapsByFile ? "" : mapBy, options.value(RunOption.BIND_TO).orElse(""));
        if (options.has(RunOption.HARDWARE_THREADS)) {
            policy.modify("hwtcpus");
        }
        if (options.has(RunOption.NO_OVERSUBSCRIBE)) {
            policy.modify("nooversubscribe");
        }
        String file = options.value(RunOption.RANK_FILE).orElse(mapsByFile ? fileInMapBy : null);
        rankFile = file == null
                ? List.of()
                : RankFile.parse(
                        file, Line.readAll(Path.of(file)), demands.getFirst().hosts());
    }

    /** Every host that may get a rank. */
    Set<Host> hosts() {
        Set<Host> hosts = new LinkedHashSet<>();
        if (rankFile.isEmpty()) {
            demands.forEach(demand -> demand.hosts().forEach(slots -> hosts.add(slots.host())));
        }
        rankFile.forEach(entry -> hosts.add(entry.host()));
        return hosts;
    }

    List<Placement> map(Function<Host, CpuTopology> topologies) {
        Mapper mapper = new Mapper(policy, topologies);
        return rankFile.isEmpty() ? mapper.map(demands) : mapper.map(demands, rankFile);
    }

    private String mapBy() {
        List<String> ways = new ArrayList<>();
        options.value(RunOption.MAP_BY).ifPresent(ways::add);
        options.value(RunOption.PER_NODE).ifPresent(count -> ways.add("ppr:" + count + ":node"));
        options.value(RunOption.PER_SOCKET).ifPresent(count -> ways.add("ppr:" + count + ":socket"));
        if (ways.size() > 1) {
            throw new BadInput(
                    "the options ask to map both by " + String.join(" and by ", ways) + "; use one --map-by");
        }
        return ways.isEmpty() ? "" : ways.getFirst();
    }

    /** A host file, or else the allocation, is the pool. {@code --host} picks from it. */
    private List<Slots> hosts(Section own, Section first, List<Slots> allocation) {
        List<Slots> pool = own.value(RunOption.HOST_FILE)
                .or(() -> first.value(RunOption.HOST_FILE))
                .map(name -> hostFiles.computeIfAbsent(name, _ -> HostFile.parse(name, Line.readAll(Path.of(name)))))
                .orElse(allocation);
        List<String> lists =
                (own.has(RunOption.HOST) || own.has(RunOption.HOST_FILE) ? own : first).all(RunOption.HOST);
        if (lists.isEmpty()) {
            return pool.isEmpty() ? List.of(new Slots(Host.LOCAL, Slots.PER_CORE)) : pool;
        }
        List<Slots> picked = new ArrayList<>();
        for (Slots named : new Line("--host", String.join(",", lists)).parse(HostFile::parseList)) {
            Slots known = pool.isEmpty() ? new Slots(named.host(), 1) : find(named.host(), pool);
            int count = named.count() == Slots.PER_CORE ? known.count() : Math.min(named.count(), known.limit());
            picked.add(new Slots(known.host(), count, known.limit()));
        }
        return picked;
    }

    private static Slots find(Host host, List<Slots> pool) {
        return pool.stream()
                .filter(slots -> slots.host().name().equalsIgnoreCase(host.name()))
                .findFirst()
                .orElseThrow(
                        () -> new BadInput("--host names " + host + ", which is not in the host file or allocation"));
    }

    private Map<String, String> variables(Section section) {
        Map<String, String> variables = new LinkedHashMap<>();
        // Gatun's settings must be the same on every host.
        environment.forEach((name, value) -> {
            if (name.startsWith("GATUN_")) {
                variables.put(name, value);
            }
        });
        variables.putAll(mca.variables);
        if (options.has(RunOption.TRACE)) {
            variables.put(TraceStream.WANTED.variable(), "on");
        }
        options.value(RunOption.TRANSPORTS).ifPresent(list -> variables.put(McaSettings.TRANSPORTS, list));
        options.value(RunOption.INTERFACES).ifPresent(list -> variables.put(McaSettings.INTERFACES, list));

        List<String> exports = new ArrayList<>(options.all(RunOption.GLOBAL_ENVIRONMENT));
        options.all(RunOption.EXPORT_LIST).forEach(names -> exports.addAll(List.of(names.split(",", -1))));
        exports.addAll(section.all(RunOption.EXPORT));
        exports.addAll(section.all(RunOption.ENVIRONMENT));
        for (String export : exports) {
            String[] pair = export.split("=", 2);
            if (pair[0].isEmpty()) {
                throw new BadInput("'" + export + "' names no variable");
            }
            String value = pair.length == 2 ? pair[1] : environment.get(export);
            if (value != null) {
                variables.put(pair[0], value);
            }
        }
        return variables;
    }
}

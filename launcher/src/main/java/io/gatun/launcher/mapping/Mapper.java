package io.gatun.launcher.mapping;

import io.gatun.core.affinity.CpuSet;
import io.gatun.core.affinity.CpuTopology;
import io.gatun.core.control.JoinInfo;
import io.gatun.launcher.input.BadInput;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** Decides on which host and CPUs each rank runs. It starts nothing. */
public record Mapper(Policy policy, Function<Host, CpuTopology> topologies) {

    /** Places the programs' ranks by the policy. */
    public List<Placement> map(List<Demand> programs) {
        Map<Host, Integer> taken = new LinkedHashMap<>();
        List<Placement> unbound = new ArrayList<>();
        for (int program = 0; program < programs.size(); program++) {
            for (Host host : deal(programs.get(program), taken, JoinInfo.MAX_RANKS - unbound.size())) {
                unbound.add(new Placement(unbound.size(), program, host, CpuSet.EMPTY));
            }
        }
        Map<Host, Iterator<CpuSet>> bindings = new HashMap<>();
        taken.forEach(
                (host, ranks) -> bindings.put(host, binder(host).bind(ranks).iterator()));
        List<Placement> placements = new ArrayList<>();
        for (Placement rank : unbound) {
            CpuSet cpus = Objects.requireNonNull(bindings.get(rank.host())).next();
            placements.add(new Placement(rank.rank(), rank.program(), rank.host(), cpus));
        }
        return placements;
    }

    /** Places the programs' ranks as a rank file says. A program with no count gets the rest of the file's ranks. */
    public List<Placement> map(List<Demand> programs, List<RankFile.Entry> file) {
        List<Placement> placements = new ArrayList<>();
        for (int program = 0; program < programs.size(); program++) {
            int wanted = programs.get(program).ranks();
            int end = placements.size()
                    + (wanted == Demand.ALL_THAT_FIT ? Math.max(1, file.size() - placements.size()) : wanted);
            if (end > file.size()) {
                throw file.getLast()
                        .line()
                        .fault("the last rank placed is %d, but the job has at least %d ranks"
                                .formatted(file.size() - 1, end));
            }
            for (RankFile.Entry entry : file.subList(placements.size(), end)) {
                CpuTopology topology = topologies.apply(entry.host());
                CpuSet cpus = entry.line()
                        .parse(_ -> entry.slots().resolve(entry.host().name(), topology, policy.cpu));
                placements.add(
                        new Placement(entry.rank(), program, entry.host(), policy.unbound ? topology.cpus() : cpus));
            }
        }
        return placements;
    }

    private Binder binder(Host host) {
        return new Binder(host, topologies.apply(host), policy);
    }

    /** The host of each of a program's ranks. Ranks beyond the slots are spread evenly. */
    private List<Host> deal(Demand program, Map<Host, Integer> taken, int ranksLeft) {
        List<Slots> hosts = program.hosts();
        int[] free = new int[hosts.size()];
        int[] most = new int[hosts.size()];
        long allCapacity = 0;
        long allFree = 0;
        for (int index = 0; index < free.length; index++) {
            Slots slots = hosts.get(index);
            int capacity = binder(slots.host()).capacity(slots);
            int used = taken.getOrDefault(slots.host(), 0);
            free[index] = Math.max(0, capacity - used);
            boolean mayExceed = !policy.strict && policy.ranksPerUnit == 0 && capacity > 0;
            most[index] = mayExceed ? slots.limit() - used : free[index];
            allCapacity += capacity;
            allFree += free[index];
        }
        long ranks = program.ranks() != Demand.ALL_THAT_FIT
                ? program.ranks()
                : allFree > 0 ? allFree : Math.max(1, allCapacity);
        if (ranks > ranksLeft) {
            throw new BadInput("the job has more than the limit of " + JoinInfo.MAX_RANKS + " ranks");
        }

        int[] counts = new int[hosts.size()];
        List<Integer> order = new ArrayList<>();
        give(order, (int) ranks, counts, free, policy.byNode ? 1 : Integer.MAX_VALUE);
        give(order, (int) ranks, counts, most, 1);
        if (order.size() < ranks) {
            String rule =
                    policy.ranksPerUnit > 0 ? "ppr allows" : policy.strict ? "the slots allow" : "max_slots allows";
            throw new BadInput("%d ranks do not fit on the hosts: %s %d".formatted(ranks, rule, order.size()));
        }
        if (!policy.byNode) {
            order.sort(null);
        }
        List<Host> dealt = order.stream().map(index -> hosts.get(index).host()).toList();
        dealt.forEach(host -> taken.merge(host, 1, Integer::sum));
        return dealt;
    }

    /** Goes round the hosts, giving each so many ranks at a time up to its ceiling, until there are enough. */
    private static void give(List<Integer> order, int ranks, int[] counts, int[] ceilings, int atATime) {
        int before;
        do {
            before = order.size();
            for (int host = 0; host < counts.length; host++) {
                for (int given = 0; given < atATime && counts[host] < ceilings[host] && order.size() < ranks; given++) {
                    counts[host]++;
                    order.add(host);
                }
            }
        } while (order.size() > before);
    }
}

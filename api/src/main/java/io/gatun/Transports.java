package io.gatun;

import io.gatun.core.ProcessId;
import io.gatun.core.bootstrap.Bootstrap;
import io.gatun.core.engine.Engine;
import io.gatun.core.engine.Routes;
import io.gatun.shm.ShmTransport;
import java.util.List;

/** Opens this rank's transports, learns the other ranks' addresses, and says which transport reaches whom. */
final class Transports implements Routes {
    private record Card(String node, String address) {}

    private final String node = ShmTransport.nodeName();
    private final ShmTransport shm;
    private final List<Card> cards;

    Transports(Engine engine, Bootstrap bootstrap) {
        shm = new ShmTransport(engine);
        engine.add(shm);
        cards = bootstrap.allGather(node + " " + shm.address()).stream()
                .map(text -> text.split(" ", 2))
                .map(parts -> new Card(parts[0], parts[1]))
                .toList();
    }

    long ranksOnThisNode() {
        return cards.stream().filter(card -> card.node.equals(node)).count();
    }

    @Override
    public List<Route> to(ProcessId process) {
        Card card = cards.get(process.rank());
        return card.node.equals(node) ? List.of(new Route(shm, card.address)) : List.of();
    }

    @Override
    public List<String> rejections(ProcessId process) {
        return nodeOf(process).equals(node) ? List.of() : List.of("shm: it is on another node");
    }

    @Override
    public String nodeOf(ProcessId process) {
        return cards.get(process.rank()).node;
    }
}

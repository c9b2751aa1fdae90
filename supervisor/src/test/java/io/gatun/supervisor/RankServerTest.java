package io.gatun.supervisor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gatun.core.affinity.CpuSet;
import io.gatun.core.control.JobIdentity;
import io.gatun.core.control.LocalSocket;
import io.gatun.core.control.Note;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RankServerTest {
    @Test
    void otherUsersSilentConnectionsAreLimitedAndTheirRanksStay() throws IOException {
        JobIdentity job = JobIdentity.create(1);
        RankServer server = new RankServer(job, _ -> {}, _ -> false);
        server.expect(new RankSpec(0, List.of("true"), Map.of(), Path.of(""), CpuSet.EMPTY, "classes"));
        String name = server.rendezvous().substring(1);
        List<LocalSocket> silent = new ArrayList<>();
        try (LocalSocket rank = LocalSocket.connect(name)) {
            rank.notes().send(new Note(Note.Kind.HELLO, 0, 0, job.secret()));
            rank.notes().ask(new Note(Note.Kind.JOIN, 0));
            while (silent.size() <= RankServer.MOST_UNPROVED) {
                silent.add(LocalSocket.connect(name));
            }
            assertThatThrownBy(silent.getFirst().notes()::receive).isInstanceOf(IOException.class);
            assertThat(rank.notes().ask(new Note(Note.Kind.FETCH, 0)).text()).isEqualTo("classes");
        } finally {
            silent.forEach(LocalSocket::close);
            server.close();
        }
    }
}

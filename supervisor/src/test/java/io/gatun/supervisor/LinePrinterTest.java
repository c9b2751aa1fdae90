package io.gatun.supervisor;

import static org.assertj.core.api.Assertions.assertThat;

import io.gatun.core.control.Note;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LinePrinterTest {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private final LinePrinter printer = new LinePrinter(printed, piece -> piece.rank() + ":");

    private void print(int rank, String text) throws IOException {
        printer.print(new Note(Note.Kind.OUTPUT, rank, 0, text));
    }

    @Test
    void linesStayWholeAndInOrderHoweverTheyAreCut() throws IOException {
        Random random = new Random(1);
        List<String> texts = new ArrayList<>();
        for (int rank = 0; rank < 3; rank++) {
            StringBuilder text = new StringBuilder();
            for (int line = 0; line < 30; line++) {
                text.repeat('a' + random.nextInt(26), random.nextInt(random.nextInt(8) == 0 ? 3_000_000 : 50))
                        .append('\n');
            }
            texts.add(text.toString());
        }
        int[] sent = new int[3];
        for (int left = texts.stream().mapToInt(String::length).sum(); left > 0; ) {
            int rank = random.nextInt(3);
            int count = Math.min(
                    1 + random.nextInt(random.nextBoolean() ? 20 : 65_536),
                    texts.get(rank).length() - sent[rank]);
            print(rank, texts.get(rank).substring(sent[rank], sent[rank] + count));
            sent[rank] += count;
            left -= count;
        }
        List<String> lines = printed.toString(StandardCharsets.UTF_8).lines().toList();
        assertThat(lines.size()).isEqualTo(90);
        for (int rank = 0; rank < 3; rank++) {
            String tag = rank + ":";
            List<String> own = lines.stream()
                    .filter(line -> line.startsWith(tag))
                    .map(line -> line.substring(2))
                    .toList();
            assertThat(own.equals(texts.get(rank).lines().toList()))
                    .as("rank %d's lines", rank)
                    .isTrue();
        }
    }

    @Test
    void aLastLineWithoutNewlineGetsOneOnlyIfAnotherFollows() throws IOException {
        print(0, "zero");
        print(1, "one");
        print(0, "");
        print(1, "");
        assertThat(printed.toString(StandardCharsets.UTF_8)).isEqualTo("0:zero\n1:one");
    }

    @Test
    void anEndlessLineHoldsOnlySoMuchOfTheOthersOutput() throws IOException {
        print(0, "x".repeat(2 << 20));
        int before = printed.size();
        String line = "y".repeat((1 << 20) - 1) + "\n";
        for (int i = 0; i < 64; i++) {
            print(1, line);
        }
        assertThat(printed.size()).isEqualTo(before);
        print(1, line);
        assertThat(printed.size()).isEqualTo(before + 1 + 65 * (2 + line.length()));
    }

    @Test
    void aProgressBarHoldsNobodyUp() throws IOException {
        print(0, "\r50%".repeat(1 << 19));
        print(1, "news\n");
        assertThat(printed.toString(StandardCharsets.UTF_8).substring(2 << 20)).isEqualTo("0%\n1:news\n");
    }
}

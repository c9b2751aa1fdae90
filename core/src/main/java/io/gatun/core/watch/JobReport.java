package io.gatun.core.watch;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;

/** Puts views into words. Ranks that say the same share their lines, so that a large job stays readable. */
public final class JobReport {
    private JobReport() {}

    public static List<String> lines(List<RankView> views) {
        return grouped(views, RankView::lines);
    }

    static List<String> withDoubts(List<RankView> views) {
        List<String> lines = lines(views);
        grouped(views, RankView::doubts).forEach(doubt -> lines.add("the job goes on waiting, since " + doubt));
        return lines;
    }

    private static List<String> grouped(List<RankView> views, Function<RankView, List<String>> said) {
        Map<List<String>, BitSet> speakers = new LinkedHashMap<>();
        for (RankView view : views) {
            speakers.computeIfAbsent(said.apply(view), _ -> new BitSet()).set(view.rank());
        }
        List<String> lines = new ArrayList<>();
        speakers.forEach((texts, ranks) -> texts.forEach(text -> lines.add(subject(ranks) + " " + text)));
        return lines;
    }

    private static String subject(BitSet ranks) {
        StringJoiner runs = new StringJoiner(",", ranks.cardinality() == 1 ? "rank " : "each of ranks ", "");
        for (int first = ranks.nextSetBit(0); first >= 0; first = ranks.nextSetBit(ranks.nextClearBit(first))) {
            int last = ranks.nextClearBit(first) - 1;
            runs.add(first == last ? Integer.toString(first) : first + "-" + last);
        }
        return runs.toString();
    }
}

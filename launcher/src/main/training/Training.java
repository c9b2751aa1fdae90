import io.gatun.Gatun;

/** The job that bin/gatun runs once to record which classes a launcher and a rank load. */
final class Training {
    public static void main(String[] args) {
        try (Gatun job = Gatun.init()) {
            System.out.println("rank " + job.world().channel().rank());
        }
    }
}

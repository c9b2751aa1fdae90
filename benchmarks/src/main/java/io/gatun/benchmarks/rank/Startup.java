package io.gatun.benchmarks.rank;

/** The shortest job: start, barrier, exit. Its one argument names the API. */
public final class Startup {
    private Startup() {}

    public static void main(String[] args) throws Exception {
        Api api = Api.open(args[0], false);
        api.barrier();
        api.close();
    }
}

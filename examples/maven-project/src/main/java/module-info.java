/** Optional: without this file, the project runs on the class path. */
module com.example.stats {
    requires io.gatun;
}

public class Churn {
    public static void main(String[] arguments) throws Exception {
        var table = new java.util.concurrent.ConcurrentHashMap<Integer, String>();
        java.util.stream.IntStream.range(0, 500000).parallel()
            .forEach(i -> table.put(i % 5000, "value" + i % 5000));
        System.gc();
        System.out.println(table.size() + " " + new ProcessBuilder("true").start().waitFor());
    }
}

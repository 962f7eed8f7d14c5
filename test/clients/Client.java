import java.math.BigDecimal;
import java.sql.*;

/** Loads and queries the table `t` as a Java program would, and prints what it finds. */
public class Client {
  public static void main(String[] arguments) throws SQLException {
    try (Connection db = DriverManager.getConnection(arguments[0], "bi", System.getenv("PASSWORD"))) {
      db.setAutoCommit(false);
      load(db);
      aggregate(db);
      scroll(db);
    }
  }

  static void load(Connection db) throws SQLException {
    try (PreparedStatement insert = db.prepareStatement("INSERT INTO t VALUES (?, ?, ?)")) {
      for (int k = 1; k <= 5000; k++) {
        insert.setInt(1, k);
        insert.setTimestamp(2, new Timestamp(k * 3_600_000L));
        insert.setBigDecimal(3, BigDecimal.valueOf(k, 2));
        insert.addBatch();
      }
      insert.executeBatch();
    }
    db.commit();
  }

  // From its fifth run on, the driver prepares the statement in the server and gets binary rows.
  static void aggregate(Connection db) throws SQLException {
    try (PreparedStatement sum = db.prepareStatement("SELECT sum(amount) FROM t WHERE ts <= ?")) {
      for (int hours = 1; hours <= 12; hours++) {
        sum.setTimestamp(1, new Timestamp(hours * 3_600_000L));
        try (ResultSet rows = sum.executeQuery()) {
          rows.next();
          System.out.println(rows.getBigDecimal(1));
        }
      }
    }
  }

  static void scroll(Connection db) throws SQLException {
    try (Statement all = db.createStatement()) {
      all.setFetchSize(100);
      ResultSet rows = all.executeQuery("SELECT k FROM t ORDER BY ts DESC");
      int expected = 5000;
      while (rows.next() && rows.getInt(1) == expected) {
        expected--;
      }
      System.out.println(expected);
    }
  }
}

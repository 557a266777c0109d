package io.timewheel.spring.durable.internal.jdbc;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import org.h2.engine.SessionLocal;
import org.h2.jdbc.JdbcConnection;
import org.h2.mvstore.MVStore;
import org.springframework.util.ReflectionUtils;

/**
 * Makes a checkpoint last in an H2 that dies with this JVM. No SQL can, for two reasons.
 *
 * <p>If H2's background writer has taken a commit, the checkpoint finds nothing to do, and returns
 * while the write is under way. And H2 2.5 points the file's header at the write before the latest,
 * so once it reuses space, up to twenty of the latest are not found after a crash.
 */
final class EmbeddedH2 {
  private EmbeddedH2() {}

  /** Does nothing for a server, which outlives this JVM. */
  static void finishCheckpoint(Connection connection) throws SQLException {
    if (connection.isWrapperFor(JdbcConnection.class)
        && connection.unwrap(JdbcConnection.class).getSession() instanceof SessionLocal session) {
      MVStore store = session.getDatabase().getStore().getMvStore();
      if (store.isPersistent()) {
        // Waits for the writes that are under way, and keeps others out.
        store.executeFilestoreOperation(headerWriterOf(store.getFileStore()));
      }
    }
  }

  /** The method is not public, so another version of H2 may lack it. */
  private static Runnable headerWriterOf(Object file) {
    Method write = ReflectionUtils.findMethod(file.getClass(), "writeStoreHeader");
    if (write == null) {
      return () -> {};
    }
    ReflectionUtils.makeAccessible(write);
    return () -> ReflectionUtils.invokeMethod(write, file);
  }
}

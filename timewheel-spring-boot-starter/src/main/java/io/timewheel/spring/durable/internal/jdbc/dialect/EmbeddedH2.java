package io.timewheel.spring.durable.internal.jdbc.dialect;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.timewheel.spring.durable.internal.model.OwnThreads;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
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
  /**
   * Never interrupted, as a caller may be: H2 would stop waiting, or close its file. The thread
   * ends by itself when it is idle.
   */
  private static final Executor WRITER =
      new ThreadPoolExecutor(
          0,
          1,
          1,
          SECONDS,
          new LinkedBlockingQueue<>(),
          new OwnThreads(EmbeddedH2.class.getClassLoader()).daemonsNamed("h2-writer"));

  private EmbeddedH2() {}

  /** Does nothing for a server, whose store is out of reach. */
  static void finishCheckpoint(Connection connection) throws SQLException {
    if (connection.isWrapperFor(JdbcConnection.class)
        && connection.unwrap(JdbcConnection.class).getSession() instanceof SessionLocal session) {
      MVStore store = session.getDatabase().getStore().getMvStore();
      if (store.isPersistent() && !store.isReadOnly()) {
        writeHeaderOf(store);
      }
    }
  }

  private static void writeHeaderOf(MVStore store) throws SQLException {
    Runnable write = headerWriterOf(store.getFileStore());
    try {
      // Waits for the writes that are under way, and keeps others out.
      CompletableFuture.runAsync(() -> store.executeFilestoreOperation(write), WRITER).join();
    } catch (CompletionException failure) {
      throw new SQLException("Cannot write the H2 file", failure);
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

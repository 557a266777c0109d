package io.timewheel.spring.durable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.h2.store.fs.Recorder;
import org.h2.store.fs.rec.FilePathRec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A thread stalls after its commit, so that H2's background writer takes it to a slow disk. */
class H2WriteDelayTest extends OnDatabases {
  private static final long SLOW_WRITE_NANOS = MILLISECONDS.toNanos(700);

  private enum Write {
    NOT_AWAITED,
    AWAITED,
    UNDER_WAY,
    DONE
  }

  private final AtomicReference<Write> write = new AtomicReference<>(Write.NOT_AWAITED);
  private String url;
  private App app;

  static class Witness {
    final CompletableFuture<Write> sawAtStart = new CompletableFuture<>();
    volatile AtomicReference<Write> write;

    @DurableHandler("job")
    void handle(String key) {
      sawAtStart.complete(write.get());
    }
  }

  @BeforeEach
  void startOnASlowDisk() {
    FilePathRec.register();
    FilePathRec.setRecorder(
        (operation, file, data, position) -> {
          if (operation == Recorder.WRITE && write.compareAndSet(Write.AWAITED, Write.UNDER_WAY)) {
            LockSupport.parkNanos(SLOW_WRITE_NANOS);
            write.set(Write.DONE);
          }
        });
    url = url(TestDatabase.H2).replace(":file:", ":rec:");
    app = start(TestDatabase.H2, Witness.class, "spring.datasource.url=" + url);
    app.jdbc().execute("create table other (n int)");
    app.bean(Witness.class).write = write;
  }

  @AfterEach
  void removeTheRecorder() {
    FilePathRec.setRecorder(null);
  }

  @Test
  void aCallWaitsForTheWrite() {
    stallTheCommitOf("insert into timewheel_timers");
    app.timers().schedule("job", "key", FAR, null);
    assertThat(write).hasValue(Write.DONE);
  }

  @Test
  void aCallersTransactionWaitsForTheWrite() {
    stallTheCommitOf("insert into timewheel_timers");
    app.transaction()
        .executeWithoutResult(status -> app.timers().schedule("job", "key", FAR, null));
    assertThat(write).hasValue(Write.DONE);
  }

  /** Else a handler that kills the JVM would not have the crash counted against it. */
  @Test
  void aHandlerWaitsForTheWriteOfItsClaim() {
    stallTheCommitOf("update timewheel_timers set status = 'running'");
    app.timers().schedule("job", "key", Instant.EPOCH, null);
    assertThat(app.bean(Witness.class).sawAtStart.join()).isEqualTo(Write.DONE);
  }

  /** H2 stops waiting for a write, and says nothing, if the thread has been interrupted. */
  @Test
  void soDoesACallerThatHasBeenInterrupted() {
    Thread caller = Thread.currentThread();
    app.tap()
        .listen(
            statement -> {
              if (statement.equals("committed") && Thread.currentThread() == caller) {
                caller.interrupt();
              } else if (statement.equals("checkpoint")) {
                write.set(Write.AWAITED);
              }
            });
    app.timers().schedule("job", "key", FAR, null);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(write).hasValue(Write.DONE);
  }

  /** H2 closes its file if the thread that writes to it is interrupted. */
  @Test
  void noWriteIsMadeOnTheCallersThread() {
    Set<Thread> writers = ConcurrentHashMap.newKeySet();
    FilePathRec.setRecorder(
        (operation, file, data, position) -> writers.add(Thread.currentThread()));
    app.timers().schedule("job", "key", FAR, null);
    assertThat(writers).isNotEmpty().doesNotContain(Thread.currentThread());
  }

  private void stallTheCommitOf(String prefix) {
    var other = new JdbcTemplate(new DriverManagerDataSource(url, "sa", null));
    var writer = new AtomicReference<Thread>();
    app.tap()
        .listen(
            statement -> {
              if (statement.startsWith(prefix)) {
                writer.set(Thread.currentThread());
              } else if (statement.equals("committed")
                  && writer.compareAndSet(Thread.currentThread(), null)) {
                write.set(Write.AWAITED);
                other.update("insert into other values (1)"); // In case it has been taken already.
                eventually().until(() -> write.get() != Write.AWAITED);
              }
            });
  }
}

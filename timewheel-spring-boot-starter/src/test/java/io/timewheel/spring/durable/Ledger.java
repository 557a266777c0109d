package io.timewheel.spring.durable;

import jakarta.annotation.PostConstruct;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;

/** Handles "job" in a transaction: writes a row, and then does what the test says. */
class Ledger {
  /** The same for a handler that asks for a snapshot. */
  static class Serializable extends Ledger {
    @Override
    @Transactional(isolation = Isolation.SERIALIZABLE)
    public void handle(String key, DurableAttempt attempt) throws Exception {
      super.handle(key, attempt);
    }
  }

  @Autowired JdbcTemplate jdbc;
  private final List<Integer> attempts = new CopyOnWriteArrayList<>();
  private volatile Scripted.Script script = (key, attempt) -> {};

  @PostConstruct
  void createTables() {
    jdbc.execute("create table if not exists ledger (entry varchar(99))");
    jdbc.execute("create table if not exists orders (id int primary key, version int)");
  }

  @DurableHandler("job")
  @Transactional
  public void handle(String key, DurableAttempt attempt) throws Exception {
    jdbc.update("insert into ledger values (?)", key);
    attempts.add(attempt.number());
    script.run(key, attempt);
  }

  public void then(Scripted.Script next) {
    script = next;
  }

  public List<Integer> attempts() {
    return attempts;
  }

  public List<String> entries() {
    return jdbc.queryForList("select entry from ledger", String.class);
  }
}

package io.timewheel.spring.autoconfigure;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.sql.init.DatabaseInitializationMode;

/** The settings of durable timers. */
@ConfigurationProperties("timewheel.durable")
public class DurableProperties {
  /** Whether to offer DurableTimers when its dependencies and a DataSource are present. */
  @Allowed("true or false")
  private boolean enabled = true;

  /**
   * When to create or upgrade the tables of durable timers. Embedded means in-memory databases
   * only.
   */
  @Allowed("always, embedded or never")
  private DatabaseInitializationMode initializeSchema = DatabaseInitializationMode.EMBEDDED;

  /**
   * Number of durable handlers that run at once on this instance. If it handles several names, no
   * one name gets all.
   */
  @Allowed(value = "a whole number from 1 to 1000", min = "1", max = "1000")
  private int threads = 8;

  /** Number of failed attempts after which a durable timer is parked. */
  @Allowed(value = "a whole number of at least 1", min = "1")
  private int maxAttempts = 15;

  /** Wait after the first failed attempt. It doubles with each further one, up to 10 minutes. */
  @Allowed(value = "a duration from 1ms to 10m", min = "1ms", max = "10m")
  private Duration retryDelay = Duration.ofSeconds(1);

  public boolean isEnabled() {
    return enabled;
  }

  public void setEnabled(boolean enabled) {
    this.enabled = enabled;
  }

  public DatabaseInitializationMode getInitializeSchema() {
    return initializeSchema;
  }

  public void setInitializeSchema(DatabaseInitializationMode initializeSchema) {
    this.initializeSchema = initializeSchema;
  }

  public int getThreads() {
    return threads;
  }

  public void setThreads(int threads) {
    this.threads = threads;
  }

  public int getMaxAttempts() {
    return maxAttempts;
  }

  public void setMaxAttempts(int maxAttempts) {
    this.maxAttempts = maxAttempts;
  }

  public Duration getRetryDelay() {
    return retryDelay;
  }

  public void setRetryDelay(Duration retryDelay) {
    this.retryDelay = retryDelay;
  }
}

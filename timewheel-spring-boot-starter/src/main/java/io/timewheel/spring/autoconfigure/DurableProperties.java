package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.durable.internal.handler.Policy;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.sql.init.DatabaseInitializationMode;

/** The settings of durable timers. */
@ConfigurationProperties("timewheel.durable")
public class DurableProperties {
  /**
   * Whether durable timers are on. If this is not set, they switch on when the application has a
   * durable handler or asks for the DurableTimers bean.
   */
  @Allowed("true or false")
  private @Nullable Boolean enabled;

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

  /** Whether this instance runs handlers. If not, it can still set and look up timers. */
  @Allowed("true or false")
  private boolean runHandlers = true;

  /** How long running handlers get at shutdown before they are interrupted. */
  @Allowed(value = "a duration from 0s to 1d", min = "0s", max = "1d")
  private Duration shutdownWait = Duration.ofSeconds(10);

  /** Start of the names of the tables. It may name a schema, as in "billing.timewheel_". */
  private String tablePrefix = "timewheel_";

  /** How long a run stays in the history. The last run of a recurring timer always does. */
  @Allowed(value = "a duration from 1s to 3650d, such as 14d", min = "1s", max = "3650d")
  private Duration historyRetention = Duration.ofDays(14);

  /** Settings for the timers of one name, by name. */
  private final Map<String, HandlerPolicy> handlers = new LinkedHashMap<>();

  public @Nullable Boolean getEnabled() {
    return enabled;
  }

  public void setEnabled(@Nullable Boolean enabled) {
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

  public boolean isRunHandlers() {
    return runHandlers;
  }

  public void setRunHandlers(boolean runHandlers) {
    this.runHandlers = runHandlers;
  }

  public Duration getShutdownWait() {
    return shutdownWait;
  }

  public void setShutdownWait(Duration shutdownWait) {
    this.shutdownWait = shutdownWait;
  }

  public String getTablePrefix() {
    return tablePrefix;
  }

  public void setTablePrefix(String tablePrefix) {
    this.tablePrefix = tablePrefix;
  }

  public Duration getHistoryRetention() {
    return historyRetention;
  }

  public void setHistoryRetention(Duration historyRetention) {
    this.historyRetention = historyRetention;
  }

  public Map<String, HandlerPolicy> getHandlers() {
    return handlers;
  }

  /** The settings for the timers of one name. */
  public static class HandlerPolicy {
    /** Number of failed attempts after which a timer is parked. Defaults to the general setting. */
    @Allowed(value = "a whole number of at least 1", min = "1")
    private @Nullable Integer maxAttempts;

    /** Wait after the first failed attempt. Defaults to the general setting. */
    @Allowed(value = "a duration from 1ms to 30d, in ms, s, m, h or d", min = "1ms", max = "30d")
    private @Nullable Duration retryDelay;

    /** Most handlers of this name that run at once on this instance. */
    @Allowed(value = "a whole number from 1 to 1000", min = "1", max = "1000")
    private @Nullable Integer concurrency;

    /** Time after which a running handler is interrupted, and its attempt has failed. */
    @Allowed(value = "a duration from 1ms to 30d, in ms, s, m, h or d", min = "1ms", max = "30d")
    private @Nullable Duration timeout;

    /** Which runs the history keeps. By default those of recurring timers, and failures. */
    @Allowed("default, all or none")
    private Policy.History history = Policy.History.DEFAULT;

    /** What becomes of recurring runs that came due during a pause, or with every instance down. */
    @Allowed("once, skip or all")
    private Policy.MissedRuns missedRuns = Policy.MissedRuns.ONCE;

    public @Nullable Integer getMaxAttempts() {
      return maxAttempts;
    }

    public void setMaxAttempts(@Nullable Integer maxAttempts) {
      this.maxAttempts = maxAttempts;
    }

    public @Nullable Duration getRetryDelay() {
      return retryDelay;
    }

    public void setRetryDelay(@Nullable Duration retryDelay) {
      this.retryDelay = retryDelay;
    }

    public @Nullable Integer getConcurrency() {
      return concurrency;
    }

    public void setConcurrency(@Nullable Integer concurrency) {
      this.concurrency = concurrency;
    }

    public Policy.History getHistory() {
      return history;
    }

    public void setHistory(Policy.History history) {
      this.history = history;
    }

    public Policy.MissedRuns getMissedRuns() {
      return missedRuns;
    }

    public void setMissedRuns(Policy.MissedRuns missedRuns) {
      this.missedRuns = missedRuns;
    }

    public @Nullable Duration getTimeout() {
      return timeout;
    }

    public void setTimeout(@Nullable Duration timeout) {
      this.timeout = timeout;
    }
  }
}

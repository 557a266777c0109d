package io.timewheel.spring.durable.internal.jdbc.tx;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Follows each transaction on the timers' database from its start.
 *
 * <p>Code that runs in an after-commit callback still finds the finished transaction's connection
 * bound to the thread, and Spring offers no way to ask whether it is over. Nor does being in such a
 * callback tell: it may be another manager's, inside a transaction that is still open. So this
 * listens to every transaction manager bean, and notes which transaction bound the connection.
 *
 * <p>The timers may be switched on in the middle of a transaction, so until it is told their data
 * source it follows the transactions on all.
 *
 * <p>A JTA manager binds no connection, but can be asked about its transaction, so it is only kept.
 */
public final class TransactionWatch implements BeanPostProcessor, TransactionExecutionListener {
  /** By the holder of the transaction's connection. */
  private final Map<Object, JoinedWrites> transactions =
      Collections.synchronizedMap(new WeakHashMap<>());

  private static final ThreadLocal<@Nullable List<Object>> HOLDERS_BEFORE_BEGIN =
      new ThreadLocal<>();
  private volatile @Nullable DataSource dataSource;
  private volatile @Nullable JtaTransactions jta;

  /** Creates a watch that sees the transaction managers which are created after it. */
  public TransactionWatch() {}

  /** From now on follows only the transactions on this data source. */
  public void watch(DataSource watched) {
    dataSource = watched;
  }

  /** Null if no transaction that is watched has bound this holder. */
  @Nullable JoinedWrites writesOf(Object holder) {
    return transactions.get(holder);
  }

  /** Null unless the application has a JTA manager, and the thread is in a transaction of it. */
  @Nullable JtaTransactions currentJta() {
    JtaTransactions known = jta;
    return known != null && known.isPresent() ? known : null;
  }

  /**
   * Suspends any JTA transaction for the work, since a pool would enlist its connection in that.
   */
  <T> T outsideJta(Supplier<T> work) {
    JtaTransactions current = currentJta();
    return current == null ? work.get() : current.whileSuspended(work);
  }

  /** The same for work with no result. */
  public void runOutsideJta(Runnable work) {
    outsideJta(
        () -> {
          work.run();
          return true;
        });
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (bean instanceof JtaTransactionManager manager) {
      jta = new JtaTransactions(manager);
    } else if (bean instanceof PlatformTransactionManager
        && bean instanceof ConfigurableTransactionManager manager) {
      Set<TransactionExecutionListener> listeners =
          new LinkedHashSet<>(manager.getTransactionExecutionListeners());
      listeners.add(this);
      manager.setTransactionExecutionListeners(new ArrayList<>(listeners));
    }
    return bean;
  }

  @Override
  public void beforeBegin(TransactionExecution transaction) {
    HOLDERS_BEFORE_BEGIN.set(boundHolders());
  }

  @Override
  public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
    List<Object> before = requireNonNullElse(HOLDERS_BEFORE_BEGIN.get(), List.of());
    HOLDERS_BEFORE_BEGIN.remove();
    if (failure != null
        || !TransactionSynchronizationManager.isSynchronizationActive()
        || !TransactionSynchronizationManager.isActualTransactionActive()) {
      return;
    }
    for (Object holder : boundHolders()) {
      if (!before.contains(holder)) {
        JoinedWrites writes = new JoinedWrites();
        TransactionSynchronizationManager.registerSynchronization(writes);
        transactions.put(holder, writes);
      }
    }
  }

  private List<Object> boundHolders() {
    DataSource watched = dataSource;
    Stream<Object> resources =
        watched == null
            ? TransactionSynchronizationManager.getResourceMap().values().stream()
            : Stream.ofNullable(TransactionSynchronizationManager.getResource(watched));
    return resources.filter(ConnectionHolder.class::isInstance).toList();
  }
}

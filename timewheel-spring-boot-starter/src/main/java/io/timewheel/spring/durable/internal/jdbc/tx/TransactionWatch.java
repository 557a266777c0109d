package io.timewheel.spring.durable.internal.jdbc.tx;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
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
 * <p>A JTA manager binds no connection, but can be asked about its transaction, so it is only kept.
 */
public final class TransactionWatch implements BeanPostProcessor, TransactionExecutionListener {
  /** By the holder of the transaction's connection. */
  private final Map<Object, JoinedWrites> transactions =
      Collections.synchronizedMap(new WeakHashMap<>());

  private static final ThreadLocal<@Nullable Object> HOLDER_BEFORE_BEGIN = new ThreadLocal<>();
  private volatile @Nullable DataSource dataSource;
  private volatile @Nullable JtaTransactions jta;

  /** It watches nothing until a store gives it a data source. */
  public TransactionWatch() {}

  /** Begins to follow the transactions on a data source. */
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
    HOLDER_BEFORE_BEGIN.set(boundHolder());
  }

  @Override
  public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
    Object before = HOLDER_BEFORE_BEGIN.get();
    HOLDER_BEFORE_BEGIN.remove();
    Object holder = boundHolder();
    if (failure == null
        && holder != null
        && !holder.equals(before)
        && TransactionSynchronizationManager.isSynchronizationActive()
        && TransactionSynchronizationManager.isActualTransactionActive()) {
      JoinedWrites writes = new JoinedWrites();
      TransactionSynchronizationManager.registerSynchronization(writes);
      transactions.put(holder, writes);
    }
  }

  private @Nullable Object boundHolder() {
    DataSource watched = dataSource;
    return watched == null ? null : TransactionSynchronizationManager.getResource(watched);
  }
}

package io.timewheel.spring.durable.internal.jdbc.tx;

import static java.util.Objects.requireNonNull;

import jakarta.transaction.Status;
import jakarta.transaction.SystemException;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.UserTransaction;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.function.Supplier;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.jta.UserTransactionAdapter;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.Assert;

/**
 * The calling thread's JTA transaction. Only this class uses the JTA API, which an application need
 * not have.
 */
final class JtaTransactions {
  private final JtaTransactionManager manager;

  JtaTransactions(JtaTransactionManager manager) {
    this.manager = manager;
  }

  /** Whether the thread has one, in any state. It has none once its commit has returned. */
  boolean isPresent() {
    return status() != Status.STATUS_NO_TRANSACTION;
  }

  /** After a timeout, a pool may hand out connections that are in no transaction. */
  void checkCanCommit() {
    Assert.state(
        status() == Status.STATUS_ACTIVE,
        "The current JTA transaction is marked for rollback, has timed out or is over, so nothing would commit this change");
  }

  <T> T whileSuspended(Supplier<T> work) {
    TransactionTemplate outside = new TransactionTemplate(manager);
    outside.setPropagationBehavior(TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
    return requireNonNull(outside.execute(status -> work.get()));
  }

  /**
   * JDBC forbids savepoints in a distributed transaction. On the connection that this returns,
   * going back to one marks the whole transaction for rollback instead.
   */
  Connection withoutSavepoints(Connection enlisted) {
    return (Connection)
        Proxy.newProxyInstance(
            JtaTransactions.class.getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, arguments) -> {
              switch (method.getName()) {
                case "setSavepoint", "releaseSavepoint" -> {}
                case "rollback" -> markForRollback();
                default -> {
                  try {
                    return method.invoke(enlisted, arguments);
                  } catch (InvocationTargetException failure) {
                    throw failure.getTargetException();
                  }
                }
              }
              return null;
            });
  }

  private void markForRollback() {
    try {
      transaction().setRollbackOnly();
    } catch (SystemException failure) {
      throw new TransactionSystemException("Cannot mark the JTA transaction for rollback", failure);
    }
  }

  private int status() {
    try {
      return transaction().getStatus();
    } catch (SystemException failure) {
      throw new TransactionSystemException("Cannot read the JTA transaction's status", failure);
    }
  }

  /** A container may forbid the use of its {@code UserTransaction}, so that comes second. */
  private UserTransaction transaction() {
    TransactionManager jta = manager.getTransactionManager();
    return jta != null
        ? new UserTransactionAdapter(jta)
        : requireNonNull(
            manager.getUserTransaction(),
            "Durable timers need a JtaTransactionManager that has a TransactionManager or caches its UserTransaction");
  }
}

package io.timewheel.spring.durable.internal.jdbc.tx;

import io.timewheel.spring.durable.internal.jdbc.dialect.Sql;
import java.util.function.Function;

/**
 * A caller's change.
 *
 * @param isOneStatement whether it needs no transaction of its own to be all or nothing
 */
public record Write<T>(Function<Sql, T> work, Runnable afterCommit, boolean isOneStatement) {}

package io.timewheel.spring.autoconfigure;

import io.timewheel.spring.durable.internal.jdbc.schema.UnusableTablesException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;
import org.springframework.core.NestedExceptionUtils;

/** Ends the log of a failed start-up with the advice on the tables, in place of a stack trace. */
final class UnusableTablesAnalyzer extends AbstractFailureAnalyzer<UnusableTablesException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, UnusableTablesException unusable) {
    String answer =
        unusable.getCause() == null
            ? ""
            : "\n\nThe database said: "
                + NestedExceptionUtils.getMostSpecificCause(unusable).getMessage();
    return new FailureAnalysis(unusable.getMessage() + answer, null, unusable);
  }
}

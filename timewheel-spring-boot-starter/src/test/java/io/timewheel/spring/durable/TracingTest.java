package io.timewheel.spring.durable;

import static org.assertj.core.api.Assertions.assertThat;

import brave.Tracing;
import brave.context.slf4j.MDCScopeDecorator;
import brave.propagation.ThreadLocalCurrentTraceContext;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BravePropagator;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import io.timewheel.ManualTime;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;
import org.springframework.context.annotation.Bean;
import org.springframework.util.Assert;

/** A delivery continues the trace that set its timer, with a real tracer. */
class TracingTest extends OnDatabases {
  static class Traced extends Scripted {
    @Bean
    static Tracing tracing() {
      return Tracing.newBuilder()
          .addSpanHandler(new brave.handler.SpanHandler() {})
          .currentTraceContext(
              ThreadLocalCurrentTraceContext.newBuilder()
                  .addScopeDecorator(MDCScopeDecorator.get())
                  .build())
          .build();
    }

    @Bean
    static ObservationRegistry observations(Tracing tracing) {
      Tracer tracer =
          new BraveTracer(
              tracing.tracer(), new BraveCurrentTraceContext(tracing.currentTraceContext()));
      var propagator = new BravePropagator(tracing);
      ObservationRegistry registry = ObservationRegistry.create();
      registry
          .observationConfig()
          .observationHandler(
              new ObservationHandler.FirstMatchingCompositeObservationHandler(
                  new PropagatingReceiverTracingObservationHandler<>(tracer, propagator),
                  new PropagatingSenderTracingObservationHandler<>(tracer, propagator),
                  new DefaultTracingObservationHandler(tracer)));
      return registry;
    }
  }

  /** Returns the id of the request's trace. */
  private static String inRequest(App app, Runnable work) {
    return Observation.createNotStarted("request", app.bean(ObservationRegistry.class))
        .observe(
            () -> {
              work.run();
              return MDC.get("traceId");
            });
  }

  @OnEveryDatabase
  void everyAttemptLogsTheTraceThatSetItsTimerOnAnotherInstance(TestDatabase database) {
    Map<String, String> logged = new ConcurrentHashMap<>();
    App worker = start(database, Traced.class, "timewheel.durable.retry-delay=1ms");
    App front = start(database, Traced.class, "timewheel.durable.run-handlers=false");

    var failures =
        new AppenderBase<ILoggingEvent>() {
          @Override
          protected void append(ILoggingEvent event) {
            if (event.getMessage().contains("failed in attempt")) {
              logged.put("failure", event.getMDCPropertyMap().get("traceId"));
            }
          }
        };
    failures.start();
    var logger = (Logger) LoggerFactory.getLogger(DurableTimers.class);
    logger.addAppender(failures);
    worker.bean(Scripted.class).then =
        (key, attempt) -> {
          logged.put(key + attempt.number(), MDC.get("traceId"));
          Assert.state(!key.equals("single") || attempt.number() > 1, "on purpose");
        };
    try {
      DurableTimers timers = front.timers();
      String first = inRequest(front, () -> timers.schedule("job", "single", Duration.ZERO));
      String second =
          inRequest(
              front,
              () -> {
                timers.scheduleAll(
                    "job",
                    List.of(NewTimer.of("a", Duration.ZERO), NewTimer.of("b", Duration.ZERO)));
                timers.scheduleIfAbsent("job", "absent", Duration.ZERO);
              });
      front.awaitCounts(0, 0, 0);
      assertThat(first).isNotEqualTo(second);
      assertThat(logged)
          .isEqualTo(
              Map.of(
                  "single1", first, "failure", first, "single2", first, "a1", second, "b1", second,
                  "absent1", second));
    } finally {
      logger.detachAppender(failures);
    }
  }

  @EnableManualTime
  static class TracedOnManualTime extends Traced {}

  @OnEveryDatabase
  void eachRunOfASeriesStartsATraceOfItsOwn(TestDatabase database) {
    App app = start(database, TracedOnManualTime.class);
    List<String> traces = new ArrayList<>();
    app.bean(Scripted.class).then = (key, attempt) -> traces.add(MDC.get("traceId"));
    String request =
        inRequest(
            app,
            () -> {
              app.timers().scheduleRecurring("job", "key", "@hourly", ZoneOffset.UTC);
              app.timers().schedule("job", "key", Duration.ZERO);
            });
    app.bean(ManualTime.class).advance(Duration.ofHours(2));
    assertThat(traces).hasSize(3).startsWith(request).doesNotContainNull().doesNotHaveDuplicates();
  }
}

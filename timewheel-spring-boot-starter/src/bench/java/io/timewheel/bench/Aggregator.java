package io.timewheel.bench;

import io.timewheel.spring.Apps;
import java.util.SplittableRandom;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.integration.support.MessageBuilder;
import org.springframework.messaging.MessageChannel;

/** Spring Integration's aggregator with a group timeout, as a real consumer of a scheduler. */
class Aggregator {
  @Bean
  ThreadPoolTaskSchedulerCustomizer removeOnCancel() {
    return scheduler -> scheduler.setRemoveOnCancelPolicy(true);
  }

  @Bean
  IntegrationFlow orders() {
    return flow ->
        flow.aggregate(spec -> spec.releaseStrategy(group -> false).groupTimeout(600_000))
            .nullChannel();
  }

  /** Each message for an open group cancels the group's timeout and schedules a new one. */
  static void measure(String subject, int groups) {
    boolean spring = subject.equals("Spring");
    var app = Apps.startWith("integration", Aggregator.class, "timewheel.enabled=" + !spring);
    MinimalApp.schedulerOf(app, subject);
    MessageChannel input = app.getBean("orders.input", MessageChannel.class);
    IntConsumer send =
        group -> input.send(MessageBuilder.withPayload("part").setCorrelationId(group).build());
    SplittableRandom random = new SplittableRandom(1);
    IntStream.range(0, groups).forEach(send);
    random.ints(3L * groups, 0, groups).forEach(send);
    System.gc();
    long cpu = Machine.cpuNanos();
    long begin = System.nanoTime();
    long messages = 5L * groups;
    random.ints(messages, 0, groups).forEach(send);
    Scenario.figure("CPU, ns", (double) (Machine.cpuNanos() - cpu) / messages);
    Scenario.figure("time, ns", (double) (System.nanoTime() - begin) / messages);
  }
}

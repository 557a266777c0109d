package io.timewheel.spring;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.integration.dsl.IntegrationFlow;
import org.springframework.integration.support.MessageBuilder;
import org.springframework.messaging.MessageChannel;
import org.springframework.messaging.simp.config.MessageBrokerRegistry;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.web.socket.config.annotation.EnableWebSocketMessageBroker;
import org.springframework.web.socket.config.annotation.StompEndpointRegistry;
import org.springframework.web.socket.config.annotation.WebSocketMessageBrokerConfigurer;
import reactor.core.publisher.Mono;

/** The wheel in applications that use the rest of Spring. */
class NeighboursTest {
  /** Records where things ran. */
  static class Witness {
    private final BlockingQueue<String> threads = new LinkedBlockingQueue<>();

    public void note(String what) {
      threads.add(what + " on " + Thread.currentThread().getName());
    }

    public String next() throws InterruptedException {
      return threads.poll(20, SECONDS);
    }
  }

  static class AsyncJob extends Witness {
    @Async
    public void later() {
      note("async");
    }
  }

  @EnableAsync
  @EnableScheduling
  @Import(AsyncJob.class)
  static class AsyncApp {}

  @EnableAsync
  @Import(AsyncJob.class)
  static class OwnExecutorApp {
    @Bean
    ThreadPoolTaskExecutor mine() {
      return new ThreadPoolTaskExecutor();
    }
  }

  @Test
  void asyncKeepsBootsExecutor() throws Exception {
    try (var app = Apps.start(AsyncApp.class)) {
      app.getBean(AsyncJob.class).later();
      assertThat(app.getBean(AsyncJob.class).next()).isEqualTo("async on task-1");
    }
  }

  @Test
  void anApplicationsOnlyExecutorStaysUnambiguous() throws Exception {
    try (var app = Apps.start(OwnExecutorApp.class)) {
      app.getBean(AsyncJob.class).later();
      assertThat(app.getBean(AsyncJob.class).next()).isEqualTo("async on mine-1");
      assertThat(app.getBean(Executor.class)).isSameAs(app.getBean("mine"));
      assertThat(app.getBean(TaskScheduler.class)).isInstanceOf(TimeWheelScheduler.class);
    }
  }

  @EnableAsync
  @EnableScheduling
  @EnableWebSocketMessageBroker
  @Import(AsyncJob.class)
  static class StompApp extends Witness implements WebSocketMessageBrokerConfigurer {
    @Lazy @Autowired TaskScheduler unqualified;

    @Override
    public void registerStompEndpoints(StompEndpointRegistry registry) {
      registry.addEndpoint("/stomp").withSockJS();
    }

    @Override
    public void configureMessageBroker(MessageBrokerRegistry registry) {
      registry.enableSimpleBroker("/topic").setTaskScheduler(unqualified);
    }

    @Scheduled(initialDelay = 1)
    void job() {
      note("job");
    }
  }

  @Test
  void inAStompApplicationTheWheelTakesJobsAndInjection() throws Exception {
    try (var app = Apps.start(StompApp.class, "spring.main.web-application-type=servlet")) {
      assertThat(app.getBean(StompApp.class).next()).startsWith("job on scheduling-");
      assertThat(app.getBean(StompApp.class).unqualified.toString()).contains("TimeWheelScheduler");
      assertThat(app.getBean(TimeWheelScheduler.class).getMaxPoolSize())
          .isEqualTo(Runtime.getRuntime().availableProcessors());
      assertThat(app.getBean("messageBrokerTaskScheduler"))
          .isExactlyInstanceOf(ThreadPoolTaskScheduler.class);
      assertThat(app.getBean("clientInboundChannelExecutor"))
          .isExactlyInstanceOf(ThreadPoolTaskExecutor.class);
      assertThat(Apps.get(app, "/stomp/info").statusCode()).isEqualTo(200);
      app.getBean(AsyncJob.class).later();
      assertThat(app.getBean(AsyncJob.class).next()).doesNotContain("scheduling-");
    }
    try (var app =
        Apps.start(
            StompApp.class,
            "spring.main.web-application-type=servlet",
            "spring.task.scheduling.pool.size=1")) {
      assertThat(app.getBean(TimeWheelScheduler.class).getMaxPoolSize()).isOne();
    }
  }

  static class IntegrationApp extends Witness {
    @Bean
    IntegrationFlow delayed() {
      return flow ->
          flow.delay(delay -> delay.messageGroupId("delayed").defaultDelay(5))
              .handle(message -> note("delayed"));
    }

    @Bean
    IntegrationFlow aggregated() {
      return flow ->
          flow.aggregate(
                  spec ->
                      spec.correlationStrategy(message -> 1)
                          .releaseStrategy(group -> false)
                          .groupTimeout(5)
                          .sendPartialResultOnExpiry(true))
              .handle(message -> note("group " + message.getPayload()));
    }
  }

  @Test
  void integrationsDelayerAndGroupTimeoutRunOnTheWheel() throws Exception {
    try (var app = Apps.startWith("integration", IntegrationApp.class)) {
      Witness witness = app.getBean(IntegrationApp.class);
      app.getBean("delayed.input", MessageChannel.class)
          .send(MessageBuilder.withPayload("a").build());
      assertThat(witness.next()).isEqualTo("delayed on scheduling-1");
      app.getBean("aggregated.input", MessageChannel.class)
          .send(MessageBuilder.withPayload("b").build());
      assertThat(witness.next()).isEqualTo("group [b] on scheduling-1");
      assertThat(Apps.wheel(app).totals().fired()).isGreaterThanOrEqualTo(2);
    }
  }

  @EnableScheduling
  static class ReactiveApp extends Witness {
    @Scheduled(fixedDelay = 5)
    Mono<Void> poll() {
      return Mono.fromRunnable(() -> note("poll"));
    }
  }

  @Test
  void aReactiveMethodRepeatsUnderLazyInitialisation() throws Exception {
    try (var app = Apps.start(ReactiveApp.class, "spring.main.lazy-initialization=true")) {
      await().until(() -> Apps.wheel(app).totals().fired() > 2);
      assertThat(app.getBean(ReactiveApp.class).next()).isEqualTo("poll on scheduling-1");
    }
  }

  @EnableScheduling
  static class QualifiedApp extends Witness {
    @Bean(defaultCandidate = false)
    TimeWheelScheduler reports() {
      return new TimeWheelScheduler();
    }

    @Scheduled(initialDelay = 1, scheduler = "reports")
    void report() {
      note("report");
    }

    @Scheduled(initialDelay = 1)
    void plain() {
      note("plain");
    }
  }

  @Test
  void aMethodCanNameItsScheduler() throws Exception {
    try (var app = Apps.start(QualifiedApp.class)) {
      Witness witness = app.getBean(QualifiedApp.class);
      assertThat(List.of(witness.next(), witness.next()))
          .containsExactlyInAnyOrder("report on reports-1", "plain on scheduling-1");
    }
  }

  static class LockedJob extends Witness {
    @Scheduled(fixedDelay = 5)
    @SchedulerLock(name = "job")
    public void run() {
      note("job");
    }
  }

  @EnableScheduling
  @EnableSchedulerLock(defaultLockAtMostFor = "1m")
  @Import(LockedJob.class)
  static class ShedLockApp {
    final AtomicInteger attempts = new AtomicInteger();

    /** Another instance holds the lock for all but the third attempt. */
    @Bean
    LockProvider lockProvider(LockedJob job) {
      return lock ->
          attempts.incrementAndGet() == 3
              ? Optional.of(() -> job.note("unlock"))
              : Optional.empty();
    }
  }

  @Test
  void shedLockDecidesWhichRunsHappen() throws Exception {
    try (var app = Apps.start(ShedLockApp.class)) {
      await().until(() -> app.getBean(ShedLockApp.class).attempts.get() > 5);
      Witness job = app.getBean(LockedJob.class);
      job.note("end");
      assertThat(List.of(job.next(), job.next(), job.next()))
          .containsExactly("job on scheduling-1", "unlock on scheduling-1", "end on main");
      assertThat(Apps.wheel(app).totals().fired()).isGreaterThan(5);
    }
  }

  @Test
  void shedLockAlsoGuardsARunOnRequest() throws Exception {
    try (var app = Apps.start(ShedLockApp.class)) {
      AtomicInteger attempts = app.getBean(ShedLockApp.class).attempts;
      Job job =
          app.getBean(TimeWheelScheduler.class)
              .findJob(LockedJob.class.getName() + ".run")
              .orElseThrow();
      job.pause();
      await().until(() -> job.status().state() == JobStatus.State.PAUSED);
      long before = job.status().runs();
      job.runNow();
      await().until(() -> job.status().runs() == before + 1);
      assertThat(attempts).hasValue((int) before + 1);
    }
  }
}

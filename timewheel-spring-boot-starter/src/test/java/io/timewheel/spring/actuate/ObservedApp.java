package io.timewheel.spring.actuate;

import io.timewheel.KeyedTimers;
import io.timewheel.spring.Apps;
import io.timewheel.spring.TimeWheelScheduler;
import io.timewheel.spring.test.EnableManualTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import reactor.core.publisher.Mono;

/** An application with one timer of each kind, on stopped time. */
@EnableScheduling
@EnableManualTime(start = "2027-01-01T10:00:00Z")
class ObservedApp implements SchedulingConfigurer {
  static final String GROUP = "<img src=x onerror=\"document.title='hacked'\">";

  record Charge(String card) implements Runnable {
    @Override
    public void run() {}
  }

  static ConfigurableApplicationContext start(String stack, String... more) {
    return startWith("nothing", stack, more);
  }

  static ConfigurableApplicationContext startWith(String extra, String stack, String... more) {
    List<String> settings = new ArrayList<>(List.of(more));
    settings.add("spring.main.web-application-type=" + stack);
    settings.add("management.endpoints.web.exposure.include=*");
    return Apps.startWith(extra, ObservedApp.class, settings.toArray(String[]::new));
  }

  @Bean
  KeyedTimers<String> sessions(@Qualifier("taskScheduler") TimeWheelScheduler scheduler) {
    KeyedTimers<String> sessions = scheduler.keyed(GROUP, key -> {});
    sessions.schedule("secret-key", Duration.ofSeconds(31));
    scheduler.schedule(new Charge("secret-card"), scheduler.getClock().instant().plusMillis(8));
    scheduler.schedule(new Charge("secret-card"), Instant.MAX);
    return sessions;
  }

  @Bean(defaultCandidate = false)
  TimeWheelScheduler second() {
    return new TimeWheelScheduler();
  }

  @Scheduled(initialDelay = 29_000, fixedRate = 60_000)
  void sweep() {}

  @Scheduled(initialDelay = 30_000, fixedRate = 60_000)
  Mono<Void> poll() {
    return Mono.empty();
  }

  @Override
  public void configureTasks(ScheduledTaskRegistrar registrar) {
    registrar.addCronTask(new Charge("secret-card"), "32 0 10 * * *");
  }
}
